"""Alarms over a link that loses, repeats, reorders and garbles frames."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.rows import Row
from flightwatch.evaluation.labels import HEALTHY, read_labels
from tests.runtime.autopilot import tlog_records
from tests.runtime.bad_link import Watcher, everything, lose


def rows(data: Path, quick: bool) -> Iterator[Row]:
    """Faulty flights are played too, so that silence cannot be bought by not watching."""
    draws = 1 if quick else 4
    labels = read_labels(data / "sitl/labels.csv")
    healthy = [label.path for label in labels if label.fault == HEALTHY]
    faulty = [label.path for label in labels if label.fault != HEALTHY]
    for name, fault in (("20 % loss", lose), ("every fault at once", everything)):
        count = sum(_alarm_counts(healthy * draws, fault))
        what = f"alarms in {draws} x {len(healthy)} healthy flights, over a link with {name}"
        yield Row(what, str(count), "", "0", count == 0)
        count = sum(map(bool, _alarm_counts(faulty, fault)))
        yield Row("faulty flights with an alarm, over that link", f"{count} of {len(faulty)}", "", "", None)


def _alarm_counts(paths: list[Path], fault: Callable[..., list[bytes]]) -> Iterator[int]:
    chance = random.Random(1)
    for path in paths:
        frames = [frame for _, frame in tlog_records.__wrapped__(path)]
        yield len(Watcher().receive(fault(frames, chance), chance))
