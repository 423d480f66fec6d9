"""Color spaces, features and measures, the advisor that picks among them, and the names and maps of colors."""
