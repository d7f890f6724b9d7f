"""Replay of ROS bags, beside the same flights as tlogs. Both are whole processes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, median_cpu_seconds
from benchmarks.rows import Row, cost_row
from tests.sources.writers import WRITERS

TARGET = 1.3
_MADE_UP = (
    ("a ROS 1 bag of mavros", "ros1-mavros", "tlog-ardupilot"),
    ("a ROS 2 `.db3` of mavros", "db3-mavros", "tlog-ardupilot"),
    ("a ROS 2 `.mcap` of px4_msgs", "mcap-px4", "tlog-px4"),
)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    bags, tlogs = sorted(data.glob("alfa/bags/*.bag")), sorted(data.glob("alfa/recorded/*.tlog"))
    yield _row(f"{len(bags)} ALFA bags", bags, tlogs, turns=3)
    minutes = 15 if quick else 120
    with tempfile.TemporaryDirectory() as scratch:
        for what, bag, tlog in _MADE_UP:
            for name in (bag, tlog):
                if not Path(scratch, name).exists():
                    WRITERS[name](Path(scratch, name), 60 * minutes)
            yield _row(f"{what}, {minutes} minutes", [Path(scratch, bag)], [Path(scratch, tlog)], turns=1)


def _row(what: str, bags: list[Path], tlogs: list[Path], turns: int) -> Row:
    replay = (*FLIGHTWATCH, "replay", "--json")
    ours, peer = median_cpu_seconds([(*replay, *bags), (*replay, *tlogs)], turns)
    return cost_row(f"`replay` of {what}", ours, "the same as tlogs", peer, TARGET)
