"""Count a vehicle's samples: each stream's rate, and the gaps in the recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from flightwatch.telemetry.clock import LARGEST_STEP_S, Clock
from flightwatch.telemetry.samples import FACTS, MODE, NOTICE, OUTPUT_ROLE, RECORD_TIME, Sample

_SHORTEST_GAP_S = 2.0


@dataclass
class Tally:
    first: tuple[Any, ...]
    last_s: float | None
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
        self.output_roles: dict[int, str] = {}
        self.notices: list[str] = []
        self.duration_s = 0.0
        """Less the gaps."""
        self._clock = Clock()

    def count(self, samples: Iterable[Sample]) -> None:
        clock = self._clock
        for sample in samples:
            time, name, values = sample
            if name == NOTICE:
                self.notices.append(values[0])
            elif clock.now is None or not abs(time - clock.now) < LARGEST_STEP_S:
                if jump := clock.hold(sample):
                    self._jump(jump.samples[0][0], jump.new_segment)
                    self.count(jump.samples)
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
        elif name == OUTPUT_ROLE:
            self.output_roles[values[0]] = values[1]

    def _tally(self, time: float, name: str, values: tuple[Any, ...]) -> None:
        tally = self.streams.get(name)
        if tally is None:
            self.streams[name] = Tally(values, time)
            return
        tally.samples += 1
        tally.varies = tally.varies or values != tally.first
        if tally.last_s is not None:
            if (interval := time - tally.last_s) <= 0:
                return
            tally.intervals += 1
            tally.elapsed_s += interval
            tally.longest_interval_s = max(tally.longest_interval_s, interval)
        tally.last_s = time
