"""A symptom: the evidence, from one source, that one thing is wrong."""

from flightwatch.decision.signatures import SIGNATURES

STIRRING = 0.5
"""The score from which a symptom counts as a witness, and under which it counts as sound."""
CLOSING_S = 5.0
"""How long a symptom must be seen to be sound. Time without readings does not count."""


class Symptom:
    def __init__(self, source: str, fault: str, residual: str = "") -> None:
        self.source = source
        """A rule's name, or `autoencoder`."""
        self.fault, self.residual = fault, residual
        self.signature = SIGNATURES[fault]
        self.score = 0.0
        """1 is the threshold."""
        self.is_raised = False
        """From when the score reaches 1 until there is evidence of health."""
        self.is_stale = False
        """Set when what explained it is over: its monitor then starts afresh."""
        self.channels: tuple[str, ...] = ()
        """The most suspect first."""
        self.compared_with: tuple[str, ...] = ()
        self.part = ""
        self.motor: int | None = None
        self.size: float | None = None
        self.unit: str | None = None
        self.limit: float | None = None
        """In the unit of its row in the ring buffer, which is `row`."""
        self.row = ""
        self.onset: float | None = None
        """Where there is no such row to find it in."""
        self.unsound_at = 0.0
        self._sound_s = 0.0

    @property
    def is_mending(self) -> bool:
        """It is over, or has been seen to be sound for half the time that closes it."""
        return not self.is_raised or self._sound_s >= CLOSING_S / 2

    def follow(self, now: float, dt: float, score: float, is_sound: bool) -> None:
        self.score = score
        if score >= 1 or (self.is_raised and not is_sound):
            self.is_raised, self.unsound_at, self._sound_s = True, now, 0.0
        elif self.is_raised:
            self._sound_s += dt
            self.is_raised = self._sound_s < CLOSING_S
