"""Keeping a collection in step with a source: list it (`sources`), compare (`planning`), then act (`applying`)."""
