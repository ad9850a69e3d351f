"""`ortgate diff`. Its entry is in `command`."""
