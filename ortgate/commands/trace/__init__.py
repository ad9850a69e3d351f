"""`ortgate trace`. Its entry is in `command`."""
