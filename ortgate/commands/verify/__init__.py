"""`ortgate verify`. Its entry is in `command`."""
