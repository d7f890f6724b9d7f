"""Turn an autopilot's frames into the records of a tlog."""

import math
import time

from flightwatch.sources.mavlink.frames import TLOG_STAMP_BYTES, Frame
from flightwatch.telemetry.clock import LARGEST_STEP_S
from flightwatch.telemetry.samples import FIRMWARE, OUTPUT_ROLE, Sample

SAID_ONCE = frozenset({"HEARTBEAT", "PARAM_VALUE", "AUTOPILOT_VERSION", "STATUSTEXT"})

_MOST_KEPT = 4000
_LONGEST_GAP_S = 3600.0


class TlogWriter:
    """Records follow the vehicle's clock, which neither a jump of ours nor a backlog can distort."""

    def __init__(self) -> None:
        self.restarts = 0
        """How often the vehicle's clock has stepped back."""
        self._newest = math.nan
        self._time_s = time.time()
        self._kept: dict[object, bytes] = {}

    def records(self, raw: list[bytes], vehicle_time: float) -> bytes:
        step_s = vehicle_time - self._newest
        if not -2 * LARGEST_STEP_S < step_s <= 0:
            self._newest = vehicle_time
            self.restarts += step_s < 0
            if 0 < step_s < _LONGEST_GAP_S:
                self._time_s += step_s
        stamp = int(self._time_s * 1e6).to_bytes(TLOG_STAMP_BYTES, "big")
        return stamp + stamp.join(raw)

    def remember(self, frames: list[Frame], raw: list[bytes], samples: list[Sample]) -> None:
        """Keep what tells the airframe and its wiring, which may come long before a recording begins."""
        for (_, _, name, fields), frame in zip(frames, raw, strict=True):
            if name not in SAID_ONCE or len(self._kept) >= _MOST_KEPT:
                continue
            if name == "PARAM_VALUE":
                self._kept[fields[1]] = frame
            elif name != "STATUSTEXT":
                self._kept.setdefault(name, frame)
            elif any(sample[1] in (FIRMWARE, OUTPUT_ROLE) for sample in samples):
                self._kept[fields[1]] = frame

    def header(self, records: bytes) -> bytes:
        return b"".join(records[:TLOG_STAMP_BYTES] + frame for frame in list(self._kept.values()))
