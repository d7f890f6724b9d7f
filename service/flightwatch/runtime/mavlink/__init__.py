"""A two-way MAVLink link to an autopilot."""
