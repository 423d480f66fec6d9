"""Color windows, which find things that bend, turn in depth or are plain."""
