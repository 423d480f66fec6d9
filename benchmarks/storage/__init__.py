"""What the catalog and the background work cost."""
