"""Queries as values, and the functions that build them."""
