"""Color queries on real photos: sketches, shares, names and speed."""
