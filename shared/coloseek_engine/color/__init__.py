"""Color spaces, and the two things that are built on them: whole-image `features`, and the `naming` of colors."""
