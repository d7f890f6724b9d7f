"""Who is on the link: the autopilot that we follow, any rival, and a component id that is free for us."""

from dataclasses import dataclass

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.mavlink.vehicles import is_autopilot

COMPONENT_IDS = range(77, 100)
"""Of those that MAVLink leaves to private use. mavros has 191, and radios have 68."""

_GONE_AFTER_S = 10.0
_PHANTOM_AFTER_S = 5.0
"""Junk passes a 16-bit checksum now and then. A lone heartbeat must not silence us for the flight."""


@dataclass(frozen=True)
class Autopilot:
    sender: int
    """System id * 256 + component id."""
    firmware: int
    vehicle_type: int

    @property
    def system(self) -> int:
        return self.sender >> 8

    @property
    def is_px4(self) -> bool:
        return bool(self.firmware == dialect.MAV_AUTOPILOT_PX4)


class PeerTable:
    def __init__(self, pinned_system: int | None) -> None:
        self.autopilot: Autopilot | None = None
        self.found_at = 0.0
        self.senders: set[int] = set()
        self.other_systems: set[int] = set()
        """Those with an autopilot of their own."""
        self._pinned = pinned_system
        self._heard_at = 0.0
        self._heard_once: dict[int, float] = {}

    @property
    def system(self) -> int:
        """The vehicle's, or the likeliest while there is none."""
        return self.autopilot.system if self.autopilot else self._pinned or 1

    @property
    def is_ambiguous(self) -> bool:
        """It stays so: if our own autopilot fell silent, the other would not become ours."""
        return self._pinned is None and bool(self.other_systems)

    @property
    def free_component(self) -> int | None:
        return next((id_ for id_ in COMPONENT_IDS if self.system << 8 | id_ not in self.senders), None)

    def note_heartbeat(self, sender: int, vehicle_type: int, firmware: int, now_s: float) -> None:
        if not is_autopilot((0, vehicle_type, firmware)):
            return
        system, current = sender >> 8, self.autopilot
        vacant = current is None or (now_s - self._heard_at > _GONE_AFTER_S and not self.is_ambiguous)
        if self._pinned in (None, system) and (vacant or (current and current.sender == sender)):
            if current is None or current.sender != sender:
                self.found_at = now_s
            self.autopilot, self._heard_at = Autopilot(sender, firmware, vehicle_type), now_s
            self._forget_phantoms(now_s)
        elif system in self.other_systems:
            self._heard_once.pop(system, None)
        elif system != self.system:
            self.other_systems.add(system)
            self._heard_once[system] = now_s

    def _forget_phantoms(self, now_s: float) -> None:
        for system, heard_at in list(self._heard_once.items()):
            if now_s - heard_at > _PHANTOM_AFTER_S:
                del self._heard_once[system]
                self.other_systems.remove(system)
