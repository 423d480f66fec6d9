"""What the two kinds of window share: pyramids, codes, their training, and the table with its search."""
