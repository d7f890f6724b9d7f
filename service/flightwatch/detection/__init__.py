"""The engine: samples in, alert events out."""
