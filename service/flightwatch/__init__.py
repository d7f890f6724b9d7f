"""Tells a drone's pilot within a second that something is failing, and what."""

__version__ = "0.2.0"
