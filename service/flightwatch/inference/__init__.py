"""The ring buffer, and the two networks that read it."""
