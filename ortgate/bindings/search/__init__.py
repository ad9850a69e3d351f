"""Which files to read."""
