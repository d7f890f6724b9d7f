"""A labels file: one row for each recording, saying what failed in it and when."""

import csv
import difflib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from flightwatch.errors import FlightwatchError
from flightwatch.telemetry.streams import SUBSYSTEMS

HEALTHY = "none"
UNKNOWN = "unknown"
_REQUIRED_COLUMNS = ("file", "fault")
_TIME_COLUMNS = ("onset_s", "airborne_s", "by_s", "impact_s", "autopilot_delay_s")
_COLUMNS = (*_REQUIRED_COLUMNS, "subsystem", "ignore", "group", *_TIME_COLUMNS)
_TIME_WORD = r"(_(time|time_s|at|sec|secs|seconds|ms|min))?"
_SEPARATORS = ",;\t"


@dataclass(frozen=True)
class Label:
    path: Path
    group: str
    fault: str
    subsystems: tuple[str, ...]
    """Any of these names the fault."""
    onset_s: float | None
    """None where the fault lasts the whole flight."""
    airborne_s: float | None
    by_s: float | None
    impact_s: float | None
    autopilot_delay_s: float | None
    columns: dict[str, str]
    """The whole row, as text."""
    ignored: tuple[str, ...] = ()
    """Subsystems with a standing fault of their own. Their alarms are neither false nor finds."""

    @property
    def is_faulty(self) -> bool:
        return self.fault not in (HEALTHY, UNKNOWN)


def read_labels(path: Path) -> list[Label]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header = file.readline()
            separator = max(_SEPARATORS, key=header.count)
            reader = csv.DictReader(chain([header], file), restval="", delimiter=separator)
            reader.fieldnames = _column_names(reader.fieldnames or (), path)
            labels = []
            for row in reader:
                cells = {name: row[name].strip() for name in reader.fieldnames}
                where = f"{path}, line {reader.line_num}"
                if any(row.get(None, ())):
                    raise FlightwatchError(f"{where}: there are more cells than columns")
                if any(cells.values()):
                    labels.append(_label(cells, path.parent, where))
    except OSError as error:
        raise FlightwatchError(f"cannot read {path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise FlightwatchError(f"{path} is not a CSV file in UTF-8: {error}") from error
    if not labels:
        raise FlightwatchError(f"{path} lists no recording")
    return labels


def _column_names(header: Sequence[str], path: Path) -> list[str]:
    """Other columns are the user's own. But a slip in one of ours would change the figures unnoticed."""
    names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in header]
    own = {name: cell for name, cell in zip(names, header, strict=True) if name not in _COLUMNS}
    for column in _COLUMNS:
        if names.count(column) > 1:
            raise FlightwatchError(f"{path} has two columns named {column!r}")
        if column in names:
            continue
        if column in _REQUIRED_COLUMNS:
            raise FlightwatchError(f"{path} has no column {column!r}: its first line must name the columns")
        slips = difflib.get_close_matches(column, own, cutoff=0.8)
        slips += [name for name in own if re.fullmatch(column.removesuffix("_s") + _TIME_WORD, name)]
        if slips:
            raise FlightwatchError(
                f"{path} has a column {own[slips[0]]!r} and none named {column!r}: rename it, or add that one"
            )
    return names


def _label(cells: dict[str, str], folder: Path, where: str) -> Label:
    def seconds(column: str) -> float | None:
        text = cells.get(column)
        if not text:
            return None
        try:
            value = float(text)
            if math.isfinite(value) and (value >= 0 or column == "autopilot_delay_s"):
                return value
        except ValueError:
            pass
        raise FlightwatchError(f"{where}: {column} is {text!r}; write seconds, such as 12.5")

    def subsystems(column: str) -> tuple[str, ...]:
        names = tuple(cells.get(column, "").lower().replace("|", " ").split())
        for name in names:
            if name not in SUBSYSTEMS:
                raise FlightwatchError(f"{where}: {column} {name!r} is not one of {', '.join(SUBSYSTEMS)}")
        return names

    for column in _REQUIRED_COLUMNS:
        if not cells[column]:
            raise FlightwatchError(f"{where}: {column} is empty")
    return Label(
        path=folder / cells["file"],
        group=cells.get("group") or cells["file"],
        fault=cells["fault"].lower(),
        subsystems=subsystems("subsystem"),
        onset_s=seconds("onset_s"),
        airborne_s=seconds("airborne_s"),
        by_s=seconds("by_s"),
        impact_s=seconds("impact_s"),
        autopilot_delay_s=seconds("autopilot_delay_s"),
        columns=cells,
        ignored=subsystems("ignore"),
    )
