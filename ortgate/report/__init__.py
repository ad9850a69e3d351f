"""Findings, the rule catalogue, and one renderer per format."""
