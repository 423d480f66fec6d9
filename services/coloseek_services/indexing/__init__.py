"""The indexing service: writes and merges segments, and cleans up."""
