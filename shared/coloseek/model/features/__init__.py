"""What a collection's model knows of whole-image features: how to normalize them, and what their distances mean."""
