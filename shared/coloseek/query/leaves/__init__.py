"""The kinds of leaf, one module each. CONTRIBUTING.md says what a new one needs."""
