"""The clients of the query service, blocking and asynchronous, and the connection under them."""
