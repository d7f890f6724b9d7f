"""Find a CSV file's header, and what each of its columns holds."""

import csv
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from flightwatch.errors import SourceError
from flightwatch.sources.units import DEGREE, GAUSS, RPM
from flightwatch.telemetry.streams import CHANNELS, CUSTOM_PREFIX, GRAVITY, MAX_CUSTOM_CHANNELS, STREAMS

Value = TypeVar("Value")

ENCODING = "utf-8-sig"

_MOST_TITLE_LINES = 50
_DELIMITERS = ",;\t|"
_TICKS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-9),
}
_TIME_WORDS = "timestamp|timeboot|time|elapsedtime|elapsed|datetime|stamp|utc|seconds|t"
_TIME = re.compile(f"(?:{_TIME_WORDS})({'|'.join(_TICKS)}|utc)?")
_UNIT = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_FACTORS = {
    "m/s2": {"m/s^2": 1.0, "m/s²": 1.0, "g": GRAVITY},
    "rad": {"deg": DEGREE, "°": DEGREE},
    "rad/s": {"deg/s": DEGREE, "°/s": DEGREE, "rpm": RPM},
    "T": {"ut": 1e-6, "μt": 1e-6, "µt": 1e-6, "gauss": GAUSS},
    "Pa": {"hpa": 100.0, "mbar": 100.0, "kpa": 1000.0},
    "m/s": {"km/h": 1 / 3.6, "kt": 1852 / 3600},
    "m": {"ft": 0.3048},
    "V": {"mv": 1e-3},
    "A": {"ma": 1e-3},
    "0 to 1": {"%": 0.01},
    "deg, deg, m": {"deg": 1.0, "m": 1.0},
}
_TEXT_FACTS = ("mode", "airframe", "regime")


@dataclass(frozen=True)
class Header:
    line: int
    """The number of its last line, from 1. A second line may give the units."""
    delimiter: str
    names: list[str]
    time_column: int
    tick_s: float | None
    """The time's unit, if its name gives one."""


@dataclass(frozen=True)
class Group:
    """The columns of one stream, each with the factor that gives the stream's unit."""

    stream: str
    columns: list[tuple[int, float]]


def tidy_text(text: str) -> str:
    """With full-width letters and brackets as plain ones."""
    return unicodedata.normalize("NFKC", text).strip()


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def split(line: str, delimiter: str) -> list[str]:
    """A row is one line, so that a stray quotation mark cannot swallow the rest of the file."""
    line = line.rstrip("\r\n")
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True))


def find_header(lines: Iterable[str]) -> Header | None:
    first = [*itertools.islice(lines, _MOST_TITLE_LINES), ""]
    for number, (line, below) in enumerate(itertools.pairwise(first), 1):
        delimiter = max(_DELIMITERS, key=lambda mark: len(split(line, mark)))
        names = [tidy_text(name) for name in split(line, delimiter)]
        times = [
            (column, match) for column, name in enumerate(names) if (match := _TIME.fullmatch(_key(name)))
        ]
        words = [name for name in names if name]
        is_caption = len(words) == 2 and words[1][0].isdigit()  # as in `Time,12:30`
        if not times or len(words) < 2 or is_caption or not "".join(words).isprintable():
            continue
        column, match = min(times, key=lambda found: (found[1][0] == "t", found[1][1] not in _TICKS))
        units = [unit.strip("()[] ") for unit in split(below, delimiter)]
        if len(units) == len(names) and units[column].lower() in _TICKS:
            names = [
                f"{name} ({unit})" if unit.strip("-") else name
                for name, unit in zip(names, units, strict=True)
            ]
            return Header(number + 1, delimiter, names, column, _TICKS[units[column].lower()])
        return Header(number, delimiter, names, column, _TICKS.get(match[1]))
    return None


def has_time_column(head: bytes) -> bool:
    return find_header(head.decode(ENCODING, "replace").splitlines()) is not None


def group_columns(header: Header) -> tuple[list[Group], dict[str, int], list[str]]:
    """The streams, the columns of text facts, and what the user should know."""
    channels = {_key(channel): channel for channel in CHANNELS}
    known: dict[str, tuple[int, float]] = {}
    custom: dict[str, int] = {}
    facts: dict[str, int] = {}
    for column, name in enumerate(header.names):
        if column == header.time_column or not _key(name) or _TIME.fullmatch(_key(name)):
            continue
        bare, unit = match.groups() if (match := _UNIT.fullmatch(name)) else (name, "")
        if _key(name) in _TEXT_FACTS:
            _add(facts, _key(name), column)
        elif _key(name) in channels or _key(bare) in channels:
            channel = channels.get(_key(name)) or channels[_key(bare)]
            _add(known, channel, (column, 1.0 if _key(name) in channels else _factor(channel, unit)))
        else:
            _add(custom, _custom_name(name if unit.isdigit() else bare or name), column)
    groups, notices = [], []
    for stream in STREAMS.values():
        present = [channel for channel in stream.channels if channel in known]
        needed = stream.channels[: len(present)] if stream.ragged else stream.channels
        if present and tuple(present) == needed:
            groups.append(Group(stream.name, [known[channel] for channel in present]))
        elif present:
            missing = next(channel for channel in stream.channels if channel not in known)
            notices.append(f"There is no column {missing}, so {', '.join(present)} count as custom channels")
            for channel in present:
                _add(custom, _custom_name(channel), known[channel][0])
    if len(custom) > MAX_CUSTOM_CHANNELS:
        raise SourceError(f"it has {len(custom)} columns of its own, and the limit is {MAX_CUSTOM_CHANNELS}")
    return groups + [Group(name, [(column, 1.0)]) for name, column in custom.items()], facts, notices


def _custom_name(name: str) -> str:
    return CUSTOM_PREFIX + re.sub(r"\W+", "_", name.lower().removeprefix(CUSTOM_PREFIX)).strip("_")[:48]


def _add(columns: dict[str, Value], name: str, value: Value) -> None:
    if name in columns:
        raise SourceError(f"two of its columns are both {name}; rename or remove one")
    columns[name] = value


def _factor(channel: str, unit: str) -> float:
    own = CHANNELS[channel].unit
    factor = {own.replace(" ", "").lower(): 1.0, "": 1.0, **_FACTORS.get(own, {})}.get(
        unit.replace(" ", "").lower(), math.nan
    )
    if math.isnan(factor):
        raise SourceError(f"its column {channel} is in {unit!r}; convert it to {own or 'a plain number'}")
    return factor
