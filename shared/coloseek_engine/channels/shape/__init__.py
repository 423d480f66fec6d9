"""Shape windows, which find rigid, textured things at any angle."""
