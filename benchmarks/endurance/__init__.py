"""Long runs against the four processes on Redis: under faults, churn, a large import and a trickle of writes."""
