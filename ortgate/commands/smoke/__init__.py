"""`ortgate smoke`. Its entry is in `command`."""
