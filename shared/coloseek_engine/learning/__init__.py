"""What is learned from a collection: how descriptors become short codes."""
