"""One module per command. Each has `cases(folder)`, which writes its inputs and yields cases."""
