"""`ortgate init`."""
