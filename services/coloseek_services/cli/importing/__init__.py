"""Keeping a collection in step with a source: its `listing`, the `pairs` of images and files, a `plan`, and a `run`."""
