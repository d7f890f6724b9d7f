# One entry a vehicle. Prometheus reads this file again whenever it changes.
- targets: ["127.0.0.1:8787"]
  labels:
    vehicle: bench
