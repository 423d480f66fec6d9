"""The training service: learns a model from a sample of each collection."""
