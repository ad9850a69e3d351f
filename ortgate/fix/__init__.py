"""Mending pinned numbers in place."""
