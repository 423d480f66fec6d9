"""Quality and speed of ColoSeek, beside its peers. Start with `python -m benchmarks --help`."""
