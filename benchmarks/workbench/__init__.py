"""How quick the workbench is in a real browser."""
