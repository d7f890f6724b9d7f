"""The HTTP API, its event stream and its metrics."""
