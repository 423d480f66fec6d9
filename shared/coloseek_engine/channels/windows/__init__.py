"""From a picture to its windows and their descriptors. Needs no model."""
