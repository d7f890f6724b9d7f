"""An autopilot heard over MAVLink, directly or through mavros, which may turn out to be either make."""

from flightwatch.sources.ardupilot.setup import ArduPilotSetup
from flightwatch.sources.complaints import warning
from flightwatch.sources.px4.setup import Px4Setup
from flightwatch.sources.setup import VTOLS, Setup
from flightwatch.sources.vtol import VtolSamples
from flightwatch.telemetry.samples import Sample

_WARNING_SEVERITY = 4


class Autopilot:
    def __init__(self) -> None:
        self.ardupilot, self.px4 = ArduPilotSetup(), Px4Setup()
        self.setup: Setup = self.ardupilot
        self.is_px4 = False
        self._vtol = VtolSamples()

    def set_make(self, *, is_px4: bool) -> None:
        self.is_px4 = is_px4
        self.setup = self.px4 if is_px4 else self.ardupilot

    def parameter(self, time: float, name: str, value: float) -> list[Sample]:
        """The two makes share no name that is used here, so one may come before the make is known."""
        setup = self.px4 if self.px4.uses(name) else self.ardupilot
        return setup.news(time) if setup.keep(name, value) and setup is self.setup else []

    def text(self, time: float, severity: int, text: str) -> list[Sample]:
        if not self.is_px4 and (facts := self.ardupilot.text(time, text)) is not None:
            return facts
        return warning(time, text) if severity <= _WARNING_SEVERITY else []

    def mend(self, samples: list[Sample]) -> list[Sample]:
        return self._vtol.mend(samples, is_px4=self.is_px4) if self.setup.airframe in VTOLS else samples
