"""Which stored images a photo shows.

The index names `leads`, each shard seeks its own in the photo (`sighting`), and the best in each place wins
(`competition`).
"""
