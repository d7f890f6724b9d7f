"""A symptom: evidence, kept by one check, that one thing is wrong."""

from flightwatch.alerts.catalogue import DIAGNOSES


class Symptom:
    __slots__ = (
        "channels",
        "diagnosis",
        "evidence",
        "name",
        "onset",
        "part",
        "residuals",
        "stirs_at",
        "threshold",
    )

    def __init__(
        self, name: str, channels: tuple[str, ...] = (), part: str = "", residuals: tuple[str, ...] = ()
    ) -> None:
        self.name = name
        """Its row in the alert table, and its threshold's name in a bundle."""
        self.diagnosis = DIAGNOSES[name]
        self.channels = channels
        """The most suspect first."""
        self.part = part
        self.residuals = tuple(f"residual.{name}" for name in residuals)
        """The residual channels that show it."""
        self.evidence = 0.0
        """In units of the lowest threshold that a bundle may set."""
        self.threshold = 1.0
        self.stirs_at = 0.0
        """The evidence from which its onset is counted."""
        self.onset = 0.0

    @property
    def score(self) -> float:
        return self.evidence / self.threshold
