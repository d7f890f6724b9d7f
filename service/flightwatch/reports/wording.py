"""Names, lists, units and repeats, as a pilot would say them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config

FAMILIAR_UNITS: dict[str, tuple[str, float, float]] = {
    # SI: (what is shown, factor, offset)
    "T": ("µT", 1e6, 0),
    "rad": ("°", math.degrees(1), 0),
    "rad/s": ("°/s", math.degrees(1), 0),
    "rad/s2": ("°/s²", math.degrees(1), 0),
    "deg": ("°", 1, 0),
    "m/s2": ("m/s²", 1, 0),
    "K": ("°C", 1, -273.15),
    "ohm": ("mΩ", 1e3, 0),
    "0 to 1": ("%", 100, 0),
    "share": ("%", 100, 0),
    "T/A": ("µT/A", 1e6, 0),
    "log ratio": ("dB", 20 / math.log(10), 0),
}


@dataclass(frozen=True)
class Repeated:
    """One text, however often it came."""

    text: str
    first_s: float
    last_s: float
    count: int

    def __str__(self) -> str:
        if self.count == 1:
            return f"{self.text} at {self.first_s:.0f} s"
        return f"{self.text}, {self.count} times from {self.first_s:.0f} s to {self.last_s:.0f} s"


def folded(texts: Iterable[tuple[float, str]]) -> list[Repeated]:
    """In the order in which they first came."""
    seen: dict[str, Repeated] = {}
    for time_s, text in texts:
        earlier = seen.get(text) or Repeated(text, time_s, time_s, 0)
        seen[text] = Repeated(text, earlier.first_s, time_s, earlier.count + 1)
    return list(seen.values())


def spoken(name: str) -> str:
    return name.upper() if name in ("imu", "gps") else name


def listed(names: Sequence[str]) -> str:
    *others, last = map(spoken, names)
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def size_text(alert: Alert) -> str:
    if alert.size is None:
        return ""
    unit, factor, _ = FAMILIAR_UNITS.get(alert.unit or "share", (alert.unit, 1, 0))  # a size is a difference
    return f"{float(f'{alert.size * factor:.3g}'):g} {unit}".replace(" °", "°")


def settings_notes(config: Config) -> list[str]:
    """What the config file does to detection, which a verdict must not hide."""
    changed = [f"{spoken(name)} x{factor:g}" for name, factor in config.sensitivity.items() if factor != 1]
    notes = [f"Muted: {listed(sorted(config.muted))}"] if config.muted else []
    return notes + [f"Sensitivity changed: {', '.join(changed)}"] * bool(changed)
