"""Each module measures flightwatch beside a peer. `python -m benchmarks` runs them all."""
