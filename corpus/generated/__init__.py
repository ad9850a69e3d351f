"""Writes small bindings that really run, and lets their calls judge `ortgate verify`."""
