"""Trainers, and the bundles that they write."""
