"""Fly a stock ArduPilot SITL through random flights and faults, and write labelled tlogs."""
