"""Pure functions from measured ABIs and pins to findings."""
