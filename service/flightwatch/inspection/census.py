"""Count a vehicle's samples: each stream's rate, and the gaps in the recording."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from flightwatch.telemetry.clock import LARGEST_STEP_S, Clock
from flightwatch.telemetry.samples import (
    BOARD_ID,
    FACTS,
    FAILSAFE,
    MODE,
    NOTICE,
    OUTPUT_ROLE,
    RECORD_TIME,
    REGIME,
    Sample,
)
from flightwatch.telemetry.streams import STREAMS

_SHORTEST_GAP_S = 2.0
_LARGEST = {name: stream.limit * len(stream.channels) ** 0.5 for name, stream in STREAMS.items()}
_NOTABLE_SHARE, _NOTABLE_COUNT = 0.1, 5
"""Of a stream's samples. Any recording has a few strays."""


@dataclass
class Tally:
    first: tuple[Any, ...]
    last_s: float | None
    width: int
    samples: int = 1
    intervals: int = 0
    elapsed_s: float = 0.0
    longest_interval_s: float = 0.0
    varies: bool = False

    @property
    def rate_hz(self) -> float | None:
        """Over the time that the recording ran, less its gaps."""
        return self.intervals / self.elapsed_s if self.intervals else None


@dataclass(frozen=True)
class Gap:
    at_s: float
    length_s: float | None
    """None where the vehicle's time went back, as at a reboot or a splice."""


class Census:
    def __init__(self) -> None:
        self.streams: dict[str, Tally] = {}
        self.gaps: list[Gap] = []
        self.modes: dict[str, None] = {}
        self.regimes: dict[str, None] = {}
        self.board_id: str | None = None
        self.failsafes: list[tuple[float, str]] = []
        self.output_roles: dict[int, str] = {}
        self.notices: list[str] = []
        self.duration_s = 0.0
        """Less the gaps."""
        self._clock = Clock()
        self._offered: Counter[str] = Counter()
        self._impossible: Counter[str] = Counter()

    def count(self, samples: list[Sample]) -> None:
        self._offered.update(name for _, name, _ in samples if name not in FACTS)
        self._count(samples)

    def unused(self) -> Iterator[str]:
        """A sentence for each stream of which the engine drops much."""
        for name, offered in self._offered.items():
            strays = offered - (self.streams[name].samples if name in self.streams else 0)
            unit = STREAMS[name].unit if name in STREAMS else ""
            for count, reason in (
                (strays, "their stamps are out of step with the other streams'"),
                (
                    self._impossible[name],
                    f"their values are not numbers, or not possible in {unit or 'its range'}",
                ),
            ):
                if count >= max(_NOTABLE_COUNT, _NOTABLE_SHARE * offered):
                    yield f"{count} of {offered} samples of {name} are not used: {reason}"

    def _count(self, samples: Iterable[Sample]) -> None:
        clock = self._clock
        for sample in samples:
            time, name, values = sample
            if name == NOTICE:
                self.notices.append(values[0])
            elif clock.now is None or not abs(time - clock.now) < LARGEST_STEP_S:
                if jump := clock.hold(sample):
                    self._jump(jump.samples[0][0], jump.new_segment)
                    self._count(jump.samples)
            else:
                if time > clock.now:
                    self.duration_s += time - clock.now
                    clock.now = time
                    clock.drop_held()
                if name in FACTS:
                    self._note(time, name, values)
                else:
                    self._tally(time, name, values)

    def _jump(self, time: float, is_new_segment: bool) -> None:
        clock = self._clock
        if clock.now is not None and 0 < time - clock.now < _SHORTEST_GAP_S:
            self.duration_s += time - clock.now
        elif clock.now is not None:
            self.gaps.append(Gap(clock.reported(clock.now), time - clock.now if time > clock.now else None))
            for tally in self.streams.values():
                tally.last_s = None
        if is_new_segment:
            clock.start_segment(time)
        clock.now = time

    def _note(self, time: float, name: str, values: tuple[Any, ...]) -> None:
        if name == RECORD_TIME:
            self._clock.set_record_time(time, values[0])
        elif name == MODE:
            self.modes[values[0]] = None
        elif name == REGIME:
            self.regimes[values[0]] = None
        elif name == BOARD_ID:
            self.board_id = values[0]
        elif name == FAILSAFE:
            self.failsafes.append((self._clock.reported(time), values[0]))
        elif name == OUTPUT_ROLE:
            self.output_roles[values[0]] = values[1]

    def _tally(self, time: float, name: str, values: tuple[Any, ...]) -> None:
        if name in STREAMS and not math.hypot(*values) <= _LARGEST[name]:
            self._impossible[name] += 1
        tally = self.streams.get(name)
        if tally is None:
            self.streams[name] = Tally(values, time, len(values))
            return
        tally.samples += 1
        tally.width = max(tally.width, len(values))
        tally.varies = tally.varies or values != tally.first
        if tally.last_s is not None:
            if (interval := time - tally.last_s) <= 0:
                return
            tally.intervals += 1
            tally.elapsed_s += interval
            tally.longest_interval_s = max(tally.longest_interval_s, interval)
        tally.last_s = time
