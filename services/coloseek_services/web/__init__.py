"""The HTTP/JSON gateway of the query service, and the workbench that uses it. Both reach the service over gRPC."""
