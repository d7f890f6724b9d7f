"""What ArduPilot says of a vehicle, in a log or on a link."""
