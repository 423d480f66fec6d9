"""How good a ranking is, given labelled queries."""
