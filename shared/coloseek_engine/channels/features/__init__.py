"""Whole-image features: the default vector, the registries of features and measures, and the advisor."""
