"""How long a sensor has been silent while the other streams kept their pace."""

import math
from typing import ClassVar

from flightwatch.residuals.residual import Residual

_WITNESSES = ("attitude", "velocity", "output", "accel", "baro")
_SHORTEST_SILENCE_S = 1.5
_3D_FIX = 3
_MISSED_SAMPLES = 12
_STEADY_FOR_S = 5.0
_SLOWEST_PERIOD_S = 0.6


class _Silence(Residual):
    """In units of the longest silence that a link explains.

    A radio drops streams too, and a ground station slows them. Then the others do not keep their pace.
    """

    unit = "timeouts"
    needs = ()
    every_s = 0.45
    nouns: ClassVar[dict[str, str]]
    """By stream."""

    def start(self) -> None:
        self._sensors = [self.tracks[name] for name in self.nouns]
        self.channels = tuple(track.stream.channels[0] for track in self._sensors)
        self._patience = dict.fromkeys(self.nouns, 0.0)
        self._steady_s = dict.fromkeys(self.nouns, 0.0)
        self._heard_at = dict.fromkeys(self.nouns, -math.inf)
        self._paces: dict[str, float] = {}
        self._upset_at = -math.inf

    def update(self, now: float) -> bool:
        silences = []
        for track in self._sensors:
            name = track.name
            if name != "voltage" or any(track.last):  # with its sense wire off, a monitor reads 0
                self._heard_at[name] = track.closed_at
            silence = now - self._heard_at[name]
            if silence < 2 * track.period + 0.1 and (track.has_moved or track.name == "gps_quality"):
                longest = 3 * track.elapsed if self._steady_s[name] > 1 else 0.0
                is_working = track.has_moved or track.last[0] >= _3D_FIX
                self._patience[name] = max(
                    _SHORTEST_SILENCE_S, _MISSED_SAMPLES * track.period, longest, self._patience[name] * 0.998
                )
                self._steady_s[name] += (
                    self.every_s if is_working and track.period < _SLOWEST_PERIOD_S else 0.0
                )
                self._paces, silence = {}, 0.0
            elif self._steady_s[name] < _STEADY_FOR_S:
                silence = 0.0
            elif not self._others_keep_pace(now):
                self._upset_at = now
            silences.append(silence and min(min(silence, now - self._upset_at) / self._patience[name], 3.0))
        self.values = tuple(silences)
        return True

    def part(self, channel: str) -> str:
        return self.nouns[channel.partition(".")[0]]

    def _others_keep_pace(self, now: float) -> bool:
        votes = 0
        for name in _WITNESSES:
            track = self.tracks[name]
            pace = self._paces.setdefault(name, track.period)
            if pace < 1 and now - track.closed_at < 4 * pace + 0.1:
                votes += 1 if track.period < 1.6 * pace else -1
        return votes > 0


class SilentImu(_Silence):
    name, nouns = "imu_silence", {"accel": "accelerometer", "gyro": "gyro"}


class SilentCompass(_Silence):
    name, nouns = "compass_silence", {"mag": "compass"}


class SilentBarometer(_Silence):
    name, nouns = "baro_silence", {"baro": "barometer"}


class SilentGps(_Silence):
    name, nouns = "gps_silence", {"gps_quality": "GPS"}


class SilentPitot(_Silence):
    name, nouns = "pitot_silence", {"pitot": "airspeed sensor"}


class SilentBattery(_Silence):
    name, nouns = "battery_silence", {"voltage": "battery monitor"}
