"""What every service stands on: queues, files, the gRPC server, metrics and settings. Knows nothing of images."""
