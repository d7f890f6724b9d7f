"""A labels file: one row for each recording, saying what failed in it and when."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from flightwatch.errors import FlightwatchError
from flightwatch.telemetry.streams import SUBSYSTEMS

HEALTHY = "none"
UNKNOWN = "unknown"
_REQUIRED_COLUMNS = ("file", "fault")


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

    @property
    def is_faulty(self) -> bool:
        return self.fault not in (HEALTHY, UNKNOWN)


def read_labels(path: Path) -> list[Label]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
            missing = [name for name in _REQUIRED_COLUMNS if name not in reader.fieldnames]
            if missing:
                raise FlightwatchError(
                    f"{path} has no column {missing[0]!r}: its first line must name the columns, "
                    "separated by commas"
                )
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


def _label(cells: dict[str, str], folder: Path, where: str) -> Label:
    def seconds(column: str) -> float | None:
        text = cells.get(column)
        if not text:
            return None
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise FlightwatchError(f"{where}: {column} is {text!r}; write seconds, such as 12.5")

    for column in _REQUIRED_COLUMNS:
        if not cells[column]:
            raise FlightwatchError(f"{where}: {column} is empty")
    subsystems = tuple(cells.get("subsystem", "").lower().replace("|", " ").split())
    for subsystem in subsystems:
        if subsystem not in SUBSYSTEMS:
            raise FlightwatchError(f"{where}: {subsystem!r} is not one of {', '.join(SUBSYSTEMS)}")
    return Label(
        path=folder / cells["file"],
        group=cells.get("group") or cells["file"],
        fault=cells["fault"].lower(),
        subsystems=subsystems,
        onset_s=seconds("onset_s"),
        airborne_s=seconds("airborne_s"),
        by_s=seconds("by_s"),
        impact_s=seconds("impact_s"),
        autopilot_delay_s=seconds("autopilot_delay_s"),
        columns=cells,
    )
