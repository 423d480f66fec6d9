"""The query service's calls, by what they do."""
