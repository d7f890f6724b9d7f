"""A repair or a refit, and the words for what it was of."""

from collections.abc import Iterable
from dataclasses import dataclass

from flightwatch.config.settings import suggestion
from flightwatch.errors import FlightwatchError
from flightwatch.telemetry.streams import SUBSYSTEMS, Subsystem

_ALL: tuple[Subsystem, ...] = tuple(name for name in SUBSYSTEMS if name != "link")
PARTS: dict[str, tuple[Subsystem, ...]] = {
    **{name: (name,) for name in _ALL},
    # A new motor or propeller changes the vibration too.
    "motor": ("propulsion", "airframe"),
    "propeller": ("propulsion", "airframe"),
    "battery": ("power",),
    "all": _ALL,
}


@dataclass(frozen=True)
class Repair:
    number: int
    """Counts the repairs of the whole record, from 1."""
    subsystems: tuple[Subsystem, ...]
    description: str


def subsystems_of(parts: Iterable[str]) -> tuple[Subsystem, ...]:
    subsystems: list[Subsystem] = []
    for part in parts:
        if part not in PARTS:
            hint = suggestion(part, PARTS) or f"; name one of {', '.join(PARTS)}"
            raise FlightwatchError(f"{part!r} is not a part that can be repaired{hint}")
        subsystems += PARTS[part]
    return tuple(dict.fromkeys(subsystems))
