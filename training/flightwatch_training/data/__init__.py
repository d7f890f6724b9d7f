"""Flights to learn from."""
