"""`within`, `above`, `near` and the like: where the matches of other leaves lie."""
