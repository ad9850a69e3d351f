"""Writing slot and enum constants, so that nobody types a magic number."""
