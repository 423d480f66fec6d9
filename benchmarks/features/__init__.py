"""Whole-image features: which of them withstand what, and how well `similar` finds categories."""
