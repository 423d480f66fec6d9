"""A collection divided among replicas: who holds what, and how they ask each other."""
