"""Fitting the weights that turn evidence into a score, on a suite generated from unlabelled photos."""
