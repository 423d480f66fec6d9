"""The catalog and the files together: saving, loading, checking, cleaning up, backing up and moving."""
