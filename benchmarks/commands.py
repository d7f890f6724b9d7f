"""The other commands, each on a small input and a large one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, cpu_seconds
from benchmarks.rows import Row
from flightwatch.evaluation.labels import HEALTHY, read_labels

TRAINING_LIMIT_S = 300


def rows(data: Path, quick: bool) -> Iterator[Row]:
    small, large = data / "alfa/blind/2018-07-18-16-37-39_1.tlog", data / "field"
    copters = [
        label
        for label in read_labels(data / "sitl/labels.csv")
        if label.fault == HEALTHY and "copter" in label.group
    ]
    with tempfile.TemporaryDirectory() as scratch:
        report = ("replay", "--report", Path(scratch, "report.html"))
        commands = {
            "`inspect`, a 30 s tlog": ("inspect", small),
            "`inspect`, the largest field log": (
                "inspect",
                max(large.glob("*/*/*.*"), key=lambda f: f.stat().st_size),
            ),
            "`replay --report`, a 30 s tlog": (*report, small),
            "`replay --report`, 46 field logs": (*report, large),
            "`evaluate`, alfa/blind": ("evaluate", data / "alfa/blind/labels.csv"),
            "`evaluate`, sitl": ("evaluate", data / "sitl/labels.csv"),
        }
        for what, arguments in commands.items():
            yield Row(what, f"{cpu_seconds(*FLIGHTWATCH, *arguments):.1f} s", "", "", None)
        for count in (2,) if quick else (2, 11):
            flights = copters[:count]
            minutes = sum(label.airborne_s or 0 for label in flights) / 60
            out = Path(scratch, f"bundle-{count}")
            seconds = cpu_seconds(*FLIGHTWATCH, "train", *(label.path for label in flights), "--out", out)
            what = f"`train`, {minutes:.0f} minutes of flight"
            yield Row(what, f"{seconds:.0f} s", "", f"{TRAINING_LIMIT_S} s", seconds < TRAINING_LIMIT_S)
