"""Feedback, overview, map and label spreading. The replica that is called learns, and the shards only rank."""
