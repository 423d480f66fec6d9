"""Finding edited copies among other shots, memes, forms and collages."""
