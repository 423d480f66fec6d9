"""Duplicates: the copies of one picture.

An image travels between shards as its print (`prints`). The index names the images that share windows with it, and
where they lie (`proposal`). Their pixels are laid over each other (`overlay`) and judged (`comparison`,
`surround`), and the copies are gathered around the best one (`grouping`). `sweep` does that for a whole collection.
"""
