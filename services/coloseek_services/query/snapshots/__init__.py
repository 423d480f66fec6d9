"""Keeping the newest generation of each collection open."""
