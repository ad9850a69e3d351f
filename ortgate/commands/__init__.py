"""Each command from inputs to its report, with no knowledge of the command line."""
