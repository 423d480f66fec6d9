"""Fitting the weights that turn evidence into a score, on a suite made up from unlabelled photos."""
