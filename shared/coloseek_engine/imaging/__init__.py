"""From users' files to pixels, and the places in a picture that stand out."""
