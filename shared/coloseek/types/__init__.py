"""Plain values that callers, the engine and the services share."""
