"""A reading that has stopped changing."""

import math
from typing import ClassVar

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import NOT_MULTIROTOR, Check, Need
from flightwatch.vehicle.vehicle import Vehicle

_LEAST_SEEN = 10
_STUCK_NATS = 21.0
"""A run of repeats is a fault when a working sensor would make it less than once in e to this power."""


class Repeats:
    """How unlikely it is that a reading has stood still, given how often it does: some are held or coarse."""

    __slots__ = ("_least", "_longest", "_moves", "_repeats", "run")

    def __init__(self, least_chance: float) -> None:
        self._least = least_chance
        self._repeats = self._longest = self._moves = 0.0
        self.run = 0

    def stand(self, updates: int) -> float:
        """The reading did not change in the newest of `updates` updates. Returns the evidence."""
        self.run += 1
        seen = updates - self.run
        if self.run < 2 or seen < _LEAST_SEEN:
            return 0.0
        fade = 0.995 ** (updates - self.run - self._moves)
        chance = (self._repeats * fade + 1) / (min(seen, 200) + 1) + self._least
        surprise = -math.log(chance) * self.run / _STUCK_NATS
        return min(surprise, self.run / (3 * self._longest + 2))

    def hindrance(self, updates: int) -> str:
        """A reading that stood from the start has not shown how often it should change."""
        return "its reading does not change" if updates - self.run < _LEAST_SEEN <= self.run else ""

    def move(self, updates: int) -> None:
        """Ends a run."""
        self._repeats = self._repeats * 0.995 ** (updates - self._moves) + self.run
        self._moves = updates
        self._longest = max(self._longest, self.run)
        self.run = 0


class _OneAxis(Check):
    symptom: ClassVar[str]
    channel: ClassVar[str]
    part: ClassVar[str]

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._track = flight.tracks[self.needs[0].stream]
        self._stuck = Symptom(self.symptom, (self.channel,), self.part)
        self.symptoms = (self._stuck,)
        self._repeats = Repeats(0.02)
        self._last = self._track.last
        self._updates = 0

    def hindrance(self, now: float) -> str:
        return self._repeats.hindrance(self._updates)

    def update(self, now: float) -> None:
        track = self._track
        self._updates += 1
        if track.last == self._last and track.samples.count(self._last) == track.count:
            self._stuck.evidence = self._repeats.stand(self._updates) * self.phase.is_clear
        elif self._repeats.run:
            self._repeats.move(self._updates)
            self._stuck.evidence = 0.0
        self._last = track.last


class BaroSamples(_OneAxis):
    subsystem = "barometer"
    needs = (Need("baro", 0.8, 4),)
    symptom, channel, part = "baro_stuck", "baro", "barometer"


class PitotSamples(_OneAxis):
    subsystem = "airspeed"
    airframes = NOT_MULTIROTOR
    needs = (Need("pitot", 0.8, 4),)
    symptom, channel, part = "airspeed_stuck", "airspeed", "airspeed sensor"
