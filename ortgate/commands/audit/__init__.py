"""`ortgate audit`. Its entry is in `command`."""
