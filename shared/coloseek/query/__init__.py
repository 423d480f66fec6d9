"""Queries as values: the tree, its leaves, a search with its filters, and all of these as text."""
