"""How long to sleep between reads. Waking up with cold caches costs more than scoring does."""

import math

BLIND_PAUSE_S = 0.03
"""When the next hop's end cannot be foreseen. An alert must be served within 100 ms."""

_NEXT_SAMPLE_S = 0.02
_LONGEST_PAUSE_S = 0.12
_JITTER_S = 0.05
_DISTRUST_S = 2.0


class Pacer:
    """The engine decides only when a hop ends. While data keeps pace with our clock, we know when that is."""

    def __init__(self) -> None:
        self._offset_s = math.nan
        self._trusted_from = self._due_at = 0.0

    def note(self, now_s: float, vehicle_time: float, hop_end: float) -> None:
        offset_s = now_s - vehicle_time
        if not abs(offset_s - self._offset_s) < _JITTER_S:
            self._trusted_from = now_s + _DISTRUST_S
        self._offset_s = offset_s
        self._due_at = hop_end + offset_s + _NEXT_SAMPLE_S if now_s >= self._trusted_from else 0.0

    def pause_s(self, now_s: float) -> float:
        pause_s = self._due_at - now_s
        return pause_s if 0 < pause_s <= _LONGEST_PAUSE_S else BLIND_PAUSE_S
