"""What numba kernels stand on: their decorator and cache, vectors of 16 numbers, and byte codes."""
