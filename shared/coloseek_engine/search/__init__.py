"""Proposing, scoring and ranking images for a query."""
