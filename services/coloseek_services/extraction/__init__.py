"""The extraction service: decodes uploads, keeps working copies and describes their windows."""
