"""The other commands, each on a small input and a large one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, cpu_seconds
from benchmarks.rows import Row


def rows(data: Path, quick: bool) -> Iterator[Row]:
    small, large = data / "alfa/blind/2018-07-18-16-37-39_1.tlog", data / "field"
    with tempfile.TemporaryDirectory() as scratch:
        report = ("replay", "--report", Path(scratch, "report.html"))
        commands = {
            "`inspect`, a 30 s tlog": ("inspect", small),
            "`inspect`, the largest field log": (
                "inspect",
                max(large.glob("*/*/*.*"), key=lambda f: f.stat().st_size),
            ),
            "`replay --report`, a 30 s tlog": (*report, small),
            "`replay --report`, the field logs": (*report, large),
            "`evaluate`, alfa/blind": ("evaluate", data / "alfa/blind/labels.csv"),
            "`evaluate`, sitl": ("evaluate", data / "sitl/labels.csv"),
        }
        for what, arguments in commands.items():
            yield Row(what, f"{cpu_seconds(*FLIGHTWATCH, *arguments):.1f} s", "", "", None)
