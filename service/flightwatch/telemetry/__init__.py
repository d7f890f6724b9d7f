"""What telemetry is, whatever carried it: streams, samples and the clock."""
