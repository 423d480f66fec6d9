"""Color spaces and histograms."""
