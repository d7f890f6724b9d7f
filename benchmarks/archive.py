"""An archive of logs with one job and with two, through the command."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Row

TARGET = 1.7


def rows(data: Path, quick: bool) -> Iterator[Row]:
    files = sorted((data / "sitl").glob("*/flight_*.tlog"))[:: 4 if quick else 1]
    (one_s, one_output), (two_s, two_output) = (_replay(files, jobs) for jobs in (1, 2))
    yield Row(
        f"replay --jobs 2, {len(files)} simulated flights",
        f"{two_s:.1f} s, {one_s / two_s:.2f} times as fast",
        f"one job: {one_s:.1f} s",
        f"{TARGET} times, with the same alerts",
        one_s / two_s >= TARGET and one_output == two_output,
    )


def _replay(files: list[Path], jobs: int) -> tuple[float, bytes]:
    for file in files:  # so that the first run does not pay for the disk alone
        file.read_bytes()
    command = [sys.executable, "-m", "flightwatch", "replay", "--json", f"--jobs={jobs}", *map(str, files)]
    start = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, output
