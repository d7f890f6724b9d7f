"""What every check may know: the tracks, the vehicle's facts and the phase of the flight."""

from flightwatch.detection.ring import Ring
from flightwatch.detection.tracks import Tracks
from flightwatch.telemetry.samples import Airframe


class Flight:
    def __init__(self) -> None:
        self.ring = Ring()
        self.tracks = Tracks()
        self.airframe: Airframe = "unknown"
        self.firmware = ""
        self.mode = ""
        self.output_roles: dict[int, str] = {}
        self.airborne = False
        self.armed: bool | None = None

    def update(self, now: float) -> None:
        t = self.tracks
        self.armed = bool(t["armed"].value[0]) if t["armed"].value else None
        if t["airborne"].value:
            self.airborne = bool(t["airborne"].value[0])
        elif t["height"].value:
            self.airborne = self.armed is not False and t["height"].value[0] > 2
