"""A vehicle's flights as lines for a terminal."""

from collections.abc import Callable, Sequence

from flightwatch.health.flights import FlightHealth

_Cell = Callable[[dict[str, float]], str]


def _family(vitals: dict[str, float], family: str) -> dict[str, float]:
    return {
        name.partition(".")[2]: value for name, value in vitals.items() if name.partition(".")[0] == family
    }


def _largest(*families: str, scale: float = 1.0, digits: int = 1) -> _Cell:
    def cell(vitals: dict[str, float]) -> str:
        values = next(filter(None, (_family(vitals, family) for family in families)), None)
        return f"{scale * max(values.values(), key=abs):.{digits}f}" if values else ""

    return cell


def _motors(vitals: dict[str, float]) -> str:
    return " ".join(f"{100 * value:3.0f}" for value in _family(vitals, "motor_effectiveness").values())


_COLUMNS: dict[str, _Cell] = {
    "motors %": _motors,
    "yaw %": _largest("yaw_imbalance", scale=100),
    "throttle %": _largest("hover_throttle", "cruise_throttle", scale=100, digits=0),
    "power W": _largest("hover_power", "cruise_power", digits=0),
    "vibration m/s2": _largest("vibration", "cruise_vibration"),
    "tracking deg": _largest("tracking_error", scale=57.3),
    "battery mOhm": _largest("battery_resistance", scale=1000),
}


def vehicle_lines(flights: Sequence[FlightHealth]) -> list[tuple[str, bool]]:
    """Each line, and whether it is a warning. A column that no flight has is left out."""
    header = ["flight", "started (UTC)", "air s", *_COLUMNS, "file"]
    rows = [
        [
            str(flight.number),
            (flight.started_utc or "")[:16].replace("T", " "),
            f"{flight.airborne_s:.0f}",
            *(cell(flight.vitals) for cell in _COLUMNS.values()),
            flight.file or "",
        ]
        for flight in flights
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(cells: list[str]) -> str:
        aligned = (
            cell if title == "file" else cell.rjust(max(width, len(title)))
            for cell, width, title in zip(cells, widths, header, strict=True)
            if width
        )
        return "  ".join(aligned)

    count = len(flights)
    lines = [(f"{flights[0].vehicle}: {count} flight{'s' * (count != 1)}", False), (line(header), False)]
    for flight, row in zip(flights, rows, strict=True):
        lines += [(f"        repaired: {repair}", False) for repair in flight.repairs]
        lines.append((line(row), False))
        lines += [(f"        alarm: {alarm}", True) for alarm in flight.alarms]
        lines += [(f"        finding: {finding.message}", True) for finding in flight.findings]
    return lines
