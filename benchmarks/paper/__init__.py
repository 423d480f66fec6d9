"""The experiments of Heidemann's paper, with `pattern`."""
