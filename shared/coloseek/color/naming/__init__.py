"""Colors as people name them, and the map of them that each image stores."""
