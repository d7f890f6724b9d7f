"""Readers that translate each wire format into batches of samples."""
