"""Which jobs are due, and the dispatcher that queues them."""
