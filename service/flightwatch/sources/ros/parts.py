"""Which files of a folder are one ROS 2 bag. Its metadata is written last, so a power cut leaves none."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from flightwatch.sources import zips
from flightwatch.sources.packed import head_of, plain_name

_PART = re.compile(r"(.*?)(?:_(\d{1,9}))?\.(?:db3|mcap)")
_METADATA = "metadata.yaml"
_LONGEST_METADATA = 1 << 20
_ANY_PART = "_*"


@dataclass
class BagFiles:
    path: Path
    """Its folder, or `folder/NAME_*` where the folder holds several bags."""
    parts: list[list[Path]] = field(default_factory=list)
    """In the order they were written. Each has its copies, the plain one first."""
    missing: list[str] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """The metadata, and SQLite's journals."""

    @property
    def files(self) -> list[Path]:
        return [*self.others, *(copy for part in self.parts for copy in part)]


def bags_in(folder: Path, entries: Iterable[Path]) -> list[BagFiles]:
    series: dict[str, dict[int, list[Path]]] = {}
    metadata, journals = [], []
    for entry in sorted(entries, key=lambda entry: (len(entry.name), entry.name)):
        name = plain_name(entry.name)
        if name == _METADATA:
            metadata.append(entry)
        elif name.endswith((".db3-wal", ".db3-shm")):
            journals.append(entry)
        elif (part := _PART.fullmatch(name)) and not name.startswith(".") and not entry.is_dir():
            series.setdefault(part[1], {}).setdefault(int(part[2] or -1), []).append(entry)
    listed = _listed_parts(metadata[0]) if metadata and series else {}
    bags = []
    for stem, parts in series.items():
        if stem not in listed and len(parts) > 1:
            parts.pop(-1, None)  # a file with no number is no part of a series
        copies = [copy for part in parts.values() for copy in part]
        # Without metadata, flight_1.mcap and flight_2.mcap are more likely two flights.
        is_series = len(copies) > 1 and (min(parts) <= 0 or len(parts) == 1 or stem == folder.name.lower())
        if stem in listed or is_series:
            numbers = {*listed.get(stem, ()), *range(max(min(parts), max(parts) - 999), max(parts))}
            bag = BagFiles(
                folder / (copies[0].name[: len(stem)] + _ANY_PART), [parts[n] for n in sorted(parts)]
            )
            bag.missing = [f"{stem}_{number}" for number in sorted(numbers - parts.keys()) if number >= 0]
            bag.others = metadata + journals
            bags.append(bag)
    if len(bags) == 1:
        bags[0].path = folder
    return bags


def bag_at(path: Path) -> BagFiles | None:
    """The bag that `bags_in` gave this path."""
    folder = path.parent if path.name.endswith(_ANY_PART) and not zips.is_folder(path) else path
    found = bags_in(folder, zips.entries(folder)) if zips.is_folder(folder) else []
    return next((bag for bag in found if bag.path == path), None)


def _listed_parts(metadata: Path) -> dict[str, set[int]]:
    """By name alone: some releases put the folder's name before each."""
    text = head_of(metadata, _LONGEST_METADATA).decode(errors="replace").lower()
    listed: dict[str, set[int]] = {}
    for line in text.splitlines():
        name = plain_name(line[-512:].rpartition("/")[2].strip(" -").removeprefix("path:").strip(" \"'"))
        if part := _PART.fullmatch(name):
            listed.setdefault(part[1], set()).add(int(part[2] or -1))
    return listed
