"""`has_color`, `palette` and `sketch`, which scan the stored color maps."""
