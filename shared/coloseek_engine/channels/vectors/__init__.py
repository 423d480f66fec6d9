"""The caller's own vectors. They are given, not computed, so no recipe lists them and no segment file holds them."""
