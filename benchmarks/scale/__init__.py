"""Speed, memory and quality as a collection grows."""
