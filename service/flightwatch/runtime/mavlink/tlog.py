"""Turn an autopilot's frames into the records of a tlog."""

import math
import time
from collections import deque

from flightwatch.runtime.facts import BUILD
from flightwatch.runtime.mavlink import wire
from flightwatch.sources.mavlink.frames import TLOG_STAMP_BYTES, Frame
from flightwatch.telemetry.clock import LARGEST_STEP_S
from flightwatch.telemetry.samples import AIRFRAME, Sample

ABOUT_THE_VEHICLE = frozenset({"HEARTBEAT", "PARAM_VALUE", "AUTOPILOT_VERSION", "STATUSTEXT"})

_MOST_KEPT = 4000
_HEARTBEATS_KEPT = 64
_LONGEST_GAP_S = 3600.0


class TlogWriter:
    """Records follow the vehicle's clock, which neither a jump of ours nor a backlog can distort."""

    def __init__(self) -> None:
        self.restarts = 0
        """How often the vehicle's clock has stepped back."""
        self._newest = math.nan
        self._time_s = time.time()
        self._stamp = b""
        self._heartbeats: deque[tuple[bytes, bytes]] = deque(maxlen=_HEARTBEATS_KEPT)
        self._kept: dict[object, bytes] = {}

    def records(self, raw: list[bytes], vehicle_time: float) -> bytes:
        step_s = vehicle_time - self._newest
        if not -2 * LARGEST_STEP_S < step_s <= 0:
            self._newest = vehicle_time
            self.restarts += step_s < 0
            if 0 < step_s < _LONGEST_GAP_S:
                self._time_s += step_s
        self._stamp = stamp = int(self._time_s * 1e6).to_bytes(TLOG_STAMP_BYTES, "big")
        return stamp + stamp.join(raw)

    def remember(self, frames: list[Frame], raw: list[bytes], samples: list[Sample]) -> None:
        """Keep what tells the airframe and its wiring, which may come long before a recording begins."""
        for (_, _, name, fields), frame in zip(frames, raw, strict=True):
            if name == "HEARTBEAT":
                self._heartbeats.append((self._stamp, frame))
            elif name == "AUTOPILOT_VERSION":
                self._keep(name, frame)
            elif name == "PARAM_VALUE":
                self._keep(wire.read_parameter(frame)[0], frame)
            elif name == "STATUSTEXT" and any(each[1] in BUILD and each[1] != AIRFRAME for each in samples):
                self._keep(fields[1], frame)

    def header(self, records: bytes) -> bytes:
        """The heartbeat comes first, since it says whose parameters these are."""
        stamp, heartbeats = records[:TLOG_STAMP_BYTES], list(self._heartbeats)
        earlier = [beat for beat in heartbeats if beat[0] <= stamp]
        frames = [frame for _, frame in earlier[-1:] or heartbeats[:1]] + list(self._kept.values())
        return b"".join(stamp + frame for frame in frames)

    def _keep(self, key: object, frame: bytes) -> None:
        if key in self._kept or len(self._kept) < _MOST_KEPT:
            self._kept[key] = frame
