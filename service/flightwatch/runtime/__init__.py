"""The service on the vehicle: links, recording and the loop that drives the engine."""
