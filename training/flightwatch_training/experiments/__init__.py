"""The two papers' experiments: `python -m flightwatch_training.experiments NAME`."""
