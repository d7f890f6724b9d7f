"""Package data: the default bundle and the demo flight."""

from pathlib import Path

DEFAULT_BUNDLE = Path(__file__).parent / "default"
DEMO_FLIGHT = Path(__file__).parent / "demo" / "simulated_motor_fault.tlog"
