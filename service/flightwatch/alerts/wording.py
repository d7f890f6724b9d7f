"""The alert table: what each symptom means, and how it is put to the pilot."""

from dataclasses import dataclass
from enum import IntEnum

from flightwatch.alerts.alert import Alert, Severity
from flightwatch.telemetry.streams import Subsystem

PILOT_TEXT_BYTES = 50


class Certainty(IntEnum):
    """How surely a symptom points at its own subsystem. Of several at once, the surest names the cause."""

    OUTCOME = 0
    """What any fault may end in. It makes an open alert worse, and is an alert of its own only when alone."""
    VAGUE = 1
    LIKELY = 2
    SPECIFIC = 3
    CERTAIN = 4
    """No other fault brings it about, so it is never taken for another's consequence."""


@dataclass(frozen=True)
class Diagnosis:
    subsystem: Subsystem
    kind: str
    severity: Severity
    certainty: Certainty
    headline: str
    """Fits a STATUSTEXT. `{part}` is the motor, surface or sensor."""
    reason: str


_C = Certainty
DIAGNOSES: dict[str, Diagnosis] = {
    "motor": Diagnosis(
        "propulsion", "thrust_loss", "warning", _C.SPECIFIC,
        "{part} is losing thrust", "it is driven much harder than the others",
    ),
}  # fmt: skip


def message(diagnosis: Diagnosis, part: str) -> str:
    headline = diagnosis.headline.format(part=part)
    return f"{headline[:1].upper()}{headline[1:]}: {diagnosis.reason}"


def pilot_text(alert: Alert) -> str:
    """The message's headline, cut to what a STATUSTEXT holds."""
    headline = alert.message.partition(": ")[0]
    return headline.encode("ascii", "replace")[:PILOT_TEXT_BYTES].decode()
