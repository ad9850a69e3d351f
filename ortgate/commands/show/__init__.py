"""`ortgate show`. Its entry is in `command`."""
