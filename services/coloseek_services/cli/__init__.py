"""The `coloseek` command. Modules import heavy libraries inside their functions, to keep `--help` quick."""
