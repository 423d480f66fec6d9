"""Immutable segments of coded windows, and the lists and graph that find similar ones."""
