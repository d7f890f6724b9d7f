"""Numbers and times as people and spreadsheets write them."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import pairwise

from flightwatch.errors import SourceError
from flightwatch.sources.table.header import Header, tidy_text

ReadNumber = Callable[[str], float]
"""Gives NaN for a blank, and raises ValueError for what is no number."""

_WORDS = {
    **dict.fromkeys(("", "-", "--", "na", "n/a", "#n/a", "null", "none"), math.nan),
    **dict.fromkeys(("true", "yes"), 1.0),
    **dict.fromkeys(("false", "no"), 0.0),
}
_TIDY = str.maketrans({"\u2212": "-", "'": " ", "\u2019": " "})
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[ {mark}]\d{{3}})+(?:[^\d{mark}]\d*)?") for mark in ",."
}
_DECIMAL = {
    mark: re.compile(rf"[-+]?[\d {other}]*[{mark}]\d+(?:[eE][-+]?\d+)?") for mark, other in (".,", ",.")
}
_CLOCK = re.compile(
    r"(?:(.{0,30}\d)[ T,]+)?(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2}(?:[.,]\d+)?)"
    r" ?([AaPp][Mm])? ?(?:Z|UTC|([-+]\d\d):?(\d\d))?"
)
_ISO_DATE = re.compile(r"(\d{4})[-/.](\d\d)[-/.](\d\d)")
_DAY_S = 86_400
_UNIX_TICKS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))
_SLOWEST_STEP_S = 1.5
_SPREADSHEET_STEP = 1e-4
_SPREADSHEET_1970 = 25_569
"""A spreadsheet counts days from 1900."""


def _tidy(cell: str) -> str:
    return tidy_text(cell).translate(_TIDY).strip()


def number_reader(cells: Iterable[str], delimiter: str) -> ReadNumber:
    """`cells` are the file's first, from which its decimal mark is told."""
    tidy = {_tidy(cell) for cell in cells}
    doubtful = {mark: {cell for cell in tidy if _DECIMAL[mark].fullmatch(cell)} for mark in ".,"}
    certain = {mark: {c for c in doubtful[mark] if not _GROUPED[mark].fullmatch(c)} for mark in ".,"}
    if certain["."] and certain[","]:
        raise SourceError(
            f"it mixes decimal marks, as in {min(certain['.'])} and {min(certain[','])}; use one"
        )
    if doubtful[","] and not certain["."] and not certain[","] and delimiter != ";":
        raise SourceError(f"{min(doubtful[','])} could be read two ways; save it with no thousands separator")
    has_comma = bool(certain[","] or (doubtful[","] and not certain["."]))
    decimal, thousands = ",." if has_comma else ".,"

    def read(cell: str) -> float:
        if not has_comma:
            try:
                return float(cell)
            except ValueError:
                pass
        text = _tidy(cell).lower()
        if text in _WORDS:
            return _WORDS[text]
        if _GROUPED[thousands].fullmatch(text):
            text = text.replace(thousands, "").replace(" ", "")
        if thousands in text:
            raise ValueError(cell)
        return float(text.replace(decimal, "."))

    return read


def time_reader(header: Header, cells: Sequence[str], read_number: ReadNumber) -> ReadNumber:
    """Gives seconds. `cells` are the column's first."""
    name = header.names[header.time_column]
    if 2 * sum(":" in cell for cell in cells) > len(cells):
        _check_order(name, _readable(cells, _ClockTimes().read))
        return _ClockTimes().read
    times = _readable(cells, read_number)
    step = _check_order(name, times)
    middle = statistics.median(times)
    tick = header.tick_s or next((tick for least, tick in _UNIX_TICKS if middle > least), None)
    if tick is None and 0 < step < _SPREADSHEET_STEP and 3e4 < middle < 8e4:
        return lambda cell: (read_number(cell) - _SPREADSHEET_1970) * _DAY_S
    if tick is None and step > _SLOWEST_STEP_S:
        raise SourceError(
            f"its column {name!r} goes up by {step:g} a row; name it time_s, time_ms or time_us"
        )
    return lambda cell: read_number(cell) * (tick or 1.0)


def _readable(cells: Iterable[str], read: ReadNumber) -> list[float]:
    numbers = []
    for cell in cells:
        try:
            numbers.append(read(cell))
        except ValueError:
            continue
    return list(filter(math.isfinite, numbers))


def _check_order(name: str, times: list[float]) -> float:
    """Gives the usual step."""
    if not times:
        raise SourceError(
            f"its column {name!r} holds no times; write seconds, or dates as 2024-05-31 14:03:07.25"
        )
    steps = [later - earlier for earlier, later in pairwise(times) if later != earlier]
    if 4 * sum(step < 0 for step in steps) > len(steps):
        raise SourceError(f"its rows are not in order of {name!r}; sort them, oldest first")
    return statistics.median(steps) if steps else 0.0


class _ClockTimes:
    """Only differences matter, so a date such as 01/02/2024 is not read: a new one is the next day."""

    def __init__(self) -> None:
        self._date: str | None = None
        self._day = 0
        self._previous = 0.0

    def read(self, cell: str) -> float:
        match = _CLOCK.fullmatch(_tidy(cell))
        if match is None:
            raise ValueError(cell)
        day, hours, minutes, seconds, half, zone_hours, zone_minutes = match.groups("")
        if day and not hours:
            raise ValueError(cell)  # hours and minutes only
        hour = int(hours or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
        time = hour * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        if iso := _ISO_DATE.fullmatch(day):
            self._day = date(*map(int, iso.groups())).toordinal() - date(1970, 1, 1).toordinal()
        elif self._date not in (None, day) or (not day and self._previous - time > _DAY_S / 2):
            self._day += 1
        self._date, self._previous = day, time
        zone = int(zone_hours or 0) * 3600 + int(zone_hours[:1] + (zone_minutes or "0")) * 60
        return self._day * _DAY_S + time - zone
