"""Replay with detection, beside pymavlink only reading the same tlogs. Both are whole processes."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, median_cpu_seconds
from benchmarks.rows import Row
from flightwatch_models import DEFAULT_BUNDLE

READ_ONLY = """
import sys
from pymavlink import mavutil
for name in sys.argv[1:]:
    log = mavutil.mavlink_connection(name)
    while log.recv_match():
        pass
"""


def rows(data: Path, quick: bool) -> Iterator[Row]:
    for name, pattern in (("alfa/blind", "alfa/blind/*.tlog"), ("sitl", "sitl/*/flight_*.tlog")):
        files = sorted(data.glob(pattern))[:: 4 if quick and name == "sitl" else 1]
        commands = ((*FLIGHTWATCH, "replay", "--json"), (sys.executable, "-c", READ_ONLY))
        ours, peer = median_cpu_seconds([(*command, *files) for command in commands], 1 if quick else 3)
        yield Row(
            f"`replay` of {len(files)} `{name}` tlogs",
            f"{ours:.1f} s, {peer / ours:.2f} times as fast",
            f"pymavlink only reading them: {peer:.1f} s",
            "2 times",
            peer / ours >= 2,
        )
    size = sum(file.stat().st_size for file in DEFAULT_BUNDLE.iterdir()) / 1e6
    yield Row("the default bundle", f"{size:.2f} MB", "", "5 MB", size < 5)
