"""Simulated users in a dialogue with the search."""
