"""`health` on many logs and the report of a long flight, each beside a plain replay of the same files."""

import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, median_cpu_seconds
from benchmarks.rows import Row, cost_row
from flightwatch.evaluation.labels import HEALTHY, read_labels
from tests.runtime.autopilot import tlog_records
from tests.sources.writers import WRITERS

TARGET = 1.2
_LOG_S = 45
_FIRST_DAY_UTC = 1_700_000_000


def rows(data: Path, quick: bool) -> Iterator[Row]:
    turns = 1 if quick else 3
    with tempfile.TemporaryDirectory() as scratch:
        count, logs = 100 if quick else 1000, Path(scratch, "logs")
        _write_logs(data, logs, count)
        commands = [(*FLIGHTWATCH, name, "--json", logs) for name in ("health", "replay")]
        ours, peer = median_cpu_seconds(commands, turns)
        yield cost_row(f"`health` on {count:,} logs of {_LOG_S} s", ours, "their replay", peer, TARGET)

        minutes, flight = 30 if quick else 120, Path(scratch, "long.tlog")
        WRITERS["tlog-ardupilot"](flight, 60 * minutes)
        replay = (*FLIGHTWATCH, "replay", flight)
        ours, peer = median_cpu_seconds([(*replay, "--report", Path(scratch, "report.html")), replay], turns)
        yield cost_row(
            f"`replay --report` of a flight of {minutes} minutes", ours, "its replay", peer, TARGET
        )


def _write_logs(data: Path, folder: Path, count: int) -> None:
    """The start of each healthy copter flight, over and over, one a day. No two files are alike."""
    labels = read_labels(data / "sitl/labels.csv")
    paths = [label.path for label in labels if label.fault == HEALTHY and label.path.parent.name == "copter"]
    starts = [[record for record in tlog_records.__wrapped__(path) if record[0] < _LOG_S] for path in paths]
    folder.mkdir()
    for day in range(count):
        utc = _FIRST_DAY_UTC + day * 86_400
        records = (
            struct.pack(">Q", round((utc + s) * 1e6)) + frame for s, frame in starts[day % len(starts)]
        )
        (folder / f"{day:04d}.tlog").write_bytes(b"".join(records))
