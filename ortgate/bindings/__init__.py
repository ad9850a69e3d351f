"""What a binding claims: its pins, read from a pin file or straight from source."""
