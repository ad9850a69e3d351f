"""One ABI against another: what changed, and whom it breaks."""
