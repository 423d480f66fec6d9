"""`identify` on the regions suite turned round: its examples are stored, and its photos ask."""
