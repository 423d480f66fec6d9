"""The stored parts of an image. Each package describes, fits, stores and matches one."""
