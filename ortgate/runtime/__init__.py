"""A live library: finding it, running it in a child process, and explaining its faults."""
