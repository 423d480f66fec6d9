"""The query service, the one address that a host calls: records writes and answers searches."""
