"""The systems that ColoSeek is measured against. Their libraries are the optional `peers` group."""
