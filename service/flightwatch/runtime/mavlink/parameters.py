"""Read the few parameters that say what the vehicle is, one by one. It is handed the time."""

import math
from collections import Counter
from collections.abc import Iterable

READ_BYTES = 70
"""A request and its answer."""

_SLOWEST_HZ, _FASTEST_HZ = 1.0, 20.0
_MOST_AT_ONCE = 10  # ArduPilot queues 20 requests, and drops the rest
# Neither autopilot answers for a name that it lacks, which looks the same as a lost frame.
_RETRY_AFTER_S = (0.8, 5.0, 20.0, 60.0, math.inf)
_QUICK_TRIES = 2
_MOST_NAMES = 4000


class ParameterReader:
    """For one start of the autopilot."""

    def __init__(self, now_s: float) -> None:
        self.has_unasked = True
        self.settled = False
        """What is still unanswered is unlikely to exist."""
        self._answered: set[str] = set()
        self._tries: Counter[str] = Counter()
        self._retry_at: dict[str, float] = {}
        self._credit, self._credited_at = 1.0, now_s

    def note(self, name: str) -> None:
        """Whoever asked for it."""
        if name in self._tries or len(self._answered) < _MOST_NAMES:
            self._answered.add(name)

    def is_awaiting(self, name: str) -> bool:
        """Its first answer may still come."""
        return name not in self._answered and self._tries[name] < _QUICK_TRIES

    def forget_tries(self) -> None:
        """They did not reach the autopilot."""
        self._tries, self._retry_at = Counter(), {}

    def due(self, wanted: Iterable[str], spare_bytes: float, now_s: float) -> list[str]:
        """The names to ask for now, within `spare_bytes` a second."""
        rate_hz = min(max(spare_bytes / READ_BYTES, _SLOWEST_HZ), _FASTEST_HZ)
        self._credit = min(self._credit + rate_hz * min(now_s - self._credited_at, 0.6), _MOST_AT_ONCE)
        self._credited_at = now_s
        missing = [name for name in dict.fromkeys(wanted) if name not in self._answered]
        fewest_tries = min((self._tries[name] for name in missing), default=_QUICK_TRIES)
        self.has_unasked, self.settled = fewest_tries == 0, fewest_tries >= _QUICK_TRIES
        ready = [name for name in missing if now_s >= self._retry_at.get(name, now_s)]
        names = sorted(ready, key=self._tries.__getitem__)[: int(self._credit)]
        self._credit -= len(names)
        for name in names:
            self._retry_at[name] = now_s + _RETRY_AFTER_S[self._tries[name]]
            self._tries[name] += 1
        return names
