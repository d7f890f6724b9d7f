"""The autoencoder's evidence: it scores the window once a second, and explains it for an alert."""

from flightwatch.config import Config
from flightwatch.decision.signatures import unusual
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.inference.autoencoder import MIN_FILLED, Explanation, WindowScorer
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.ring import Ring
from flightwatch.telemetry.streams import CUSTOM_PREFIX
from flightwatch.vehicle.vehicle import Vehicle

SOURCE = "autoencoder"


class WindowEvidence:
    def __init__(self, vehicle: Vehicle, ring: Ring, bundle: Bundle, config: Config) -> None:
        self._vehicle, self._ring = vehicle, ring
        self._scorer = None if bundle.autoencoder is None else WindowScorer(bundle)
        self._sensitivity = config.sensitivity
        learnt = bundle.manifest.channels if self._scorer and SOURCE not in config.muted else ()
        self.custom_channels = [
            name for name in learnt if name.startswith(CUSTOM_PREFIX) and name not in config.muted
        ]
        self.windows_scored = 0
        self.start()

    def start(self) -> None:
        self.symptoms = [Symptom(SOURCE, unusual("custom"))]
        self.score = 0.0
        self._before: dict[str, float] = {}

    def update(self, now: float) -> bool:
        """Called once a second in the air. Returns whether any symptom stirs."""
        ring = self._ring
        if self._scorer is None or ring.filled < MIN_FILLED or not self.custom_channels:
            return False
        scores = self._scorer.score(ring.channels, ring.values, ring.fresh, ring.filled)
        self.windows_scored += 1
        before, self._before = self._before, dict(zip(ring.channels, scores.tolist(), strict=True))
        lasting = {
            name: min(before.get(name, 0.0), self._before.get(name, 0.0)) for name in self.custom_channels
        }
        ranking = sorted(lasting, key=lambda name: (-lasting[name], name))
        self.score = lasting[ranking[0]] * self._sensitivity.get("custom", 1.0)
        symptom = self.symptoms[0]
        symptom.follow(now, 1.0, self.score, self.score < STIRRING)
        symptom.channels = (ranking[0], *(name for name in ranking[1:] if lasting[name] >= 1))
        symptom.part = ranking[0].removeprefix(CUSTOM_PREFIX)
        return symptom.score >= STIRRING

    def explain(self) -> Explanation | None:
        """A row for each of the ring's channels."""
        ring = self._ring
        if self._scorer is None or ring.filled < MIN_FILLED or not ring.channels:
            return None
        return self._scorer.explain(ring.channels, ring.values, ring.fresh, ring.filled)
