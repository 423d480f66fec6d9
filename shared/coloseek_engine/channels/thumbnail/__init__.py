"""A small picture of each image, on which a match is checked pixel by pixel."""
