"""Arrays in, arrays out: decoding, describing, indexing and searching images. Knows nothing of gRPC or storage."""
