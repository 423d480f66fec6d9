"""Putting services into a process, and that process's life."""
