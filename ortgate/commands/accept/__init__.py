"""`ortgate accept`. Its entry is in `command`."""
