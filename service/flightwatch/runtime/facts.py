"""What a source says only once about the vehicle, kept for whoever starts listening later."""

from flightwatch.telemetry.samples import (
    AIRFRAME,
    BOARD_ID,
    FIRMWARE,
    MODE,
    MOTOR_PLACE,
    OUTPUT_ROLE,
    REGIME,
    UNHEALTHY,
    Sample,
)

NUMBERED = frozenset({OUTPUT_ROLE, MOTOR_PLACE})
BUILD = NUMBERED | {AIRFRAME, FIRMWARE, BOARD_ID}
_LASTING = BUILD | {MODE, REGIME, UNHEALTHY}


class LastingFacts:
    def __init__(self) -> None:
        self._facts: dict[object, Sample] = {}

    def note(self, samples: list[Sample]) -> None:
        for sample in samples:
            if sample[1] in _LASTING:
                self._facts[sample[1], sample[2][0] if sample[1] in NUMBERED else 0] = sample

    def at(self, time: float) -> list[Sample]:
        """Any thread may call it."""
        return [(time, name, values) for _, name, values in list(self._facts.values())]
