"""Speed as ratios: each case runs beside its peer or baseline. Run `make bench`."""
