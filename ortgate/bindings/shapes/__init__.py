"""Shapes turn the facts of any language into pins. Each is written once."""
