"""Which stored images a photo shows: each shard seeks its own (`sighting`), and then they compete (`competition`)."""
