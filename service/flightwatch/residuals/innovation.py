"""The autopilot as a witness: how far its estimator finds a sensor off, where 1 rejects it."""

from typing import ClassVar

from flightwatch.residuals.residual import Need, Residual

_LARGEST = 6.0


class _Innovation(Residual):
    unit = "gates"
    needs = (Need("innovation", 0.8, 0.8, must_move=False),)
    place: ClassVar[int]
    every_s = 0.35

    def update(self, now: float) -> bool:
        self.values = (min(self.tracks["innovation"].value[self.place], _LARGEST),)
        self.doubt = self.phase.nearness
        return self.phase.is_flying


class PositionInnovation(_Innovation):
    name, place = "position_innovation", 1
    channels, compared_with = ("gps.latitude",), ("gps.longitude", "innovation.position")
