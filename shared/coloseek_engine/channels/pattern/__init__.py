"""The paper's windows, model and search (Heidemann §2 to §4): local PCA of raw pixels, for `pattern`."""
