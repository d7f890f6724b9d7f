"""Take a quantity from one of the several messages that carry it."""

_TRIAL_S = 0.5
_TRIAL_MESSAGES = 3


class Fastest:
    """The preferred message, unless another comes over twice as often. Messages are ranked from 0, the best.

    One at a time, because two messages may differ in calibration or even in their sensor.
    """

    __slots__ = ("_count", "_trials", "rank")

    def __init__(self) -> None:
        self.rank = -1
        """Of the message in use."""
        self._count = 0
        self._trials: dict[int, tuple[float, int, int]] = {}
        """For each rival: when its trial began, `_count` then, and its own messages since."""

    def takes(self, rank: int, time: float) -> bool:
        if rank == self.rank:
            self._count += 1
            return True
        is_better = rank < self.rank
        if self.rank >= 0 and not (is_better and self._count < _TRIAL_MESSAGES):
            start, count_then, own = self._trials.get(rank, (time, self._count, -1))
            own += 1
            if own < _TRIAL_MESSAGES or abs(time - start) < _TRIAL_S:
                self._trials[rank] = (start, count_then, own)
                return False
            held = self._count - count_then
            if not (held <= 1.5 * own if is_better else 2 * (held + 1) <= own):
                self._trials[rank] = (time, self._count, 0)
                return False
        self.rank = rank
        self._trials.clear()
        return True
