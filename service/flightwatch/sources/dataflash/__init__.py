"""ArduPilot's onboard log, binary and text."""
