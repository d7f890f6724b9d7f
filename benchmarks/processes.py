"""The CPU time of a whole process."""

import resource
import statistics
import subprocess
import sys
from collections.abc import Sequence

FLIGHTWATCH = (sys.executable, "-m", "flightwatch")


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def median_cpu_seconds(commands: Sequence[Sequence[object]], turns: int) -> list[float]:
    """They take turns, since a virtual machine's speed drifts."""
    times = [[cpu_seconds(*command) for command in commands] for _ in range(turns)]
    return [statistics.median(own) for own in zip(*times, strict=True)]
