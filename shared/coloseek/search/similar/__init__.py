"""`similar`: the likeness of whole images."""
