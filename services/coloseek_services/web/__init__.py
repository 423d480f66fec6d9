"""The HTTP/JSON face of the query service, and the workbench that uses it. Both reach the service over gRPC."""
