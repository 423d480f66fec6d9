"""The paper's model (Heidemann §3): local PCA of raw windows."""
