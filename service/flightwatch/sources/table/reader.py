"""A CSV file with a time column. Columns with a channel's name are that channel; the rest are custom."""

import io
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TextIO, get_args

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress, length_of
from flightwatch.sources.table.cells import number_reader, time_reader
from flightwatch.sources.table.header import ENCODING, Header, find_header, group_columns, split, tidy_text
from flightwatch.telemetry.samples import (
    AIRFRAME,
    MODE,
    NOTICE,
    RECORD_TIME,
    REGIME,
    UTC,
    Airframe,
    Batch,
    Regime,
    Sample,
)
from flightwatch.telemetry.streams import MAX_CUSTOM_CHANNELS

Row = tuple[int, list[str]]
"""With its line's number."""

_VEHICLE = "csv"
_ROWS_PER_BATCH = 256
_LONGEST_LINE = 1 << 16
_MOST_COLUMNS = 1000
_MOST_NOTICES = 20
_WORDS = {AIRFRAME: get_args(Airframe), REGIME: get_args(Regime)}
_UNIX_TIME_S = 9.4e8
"""A time after the year 2000 is a date. A smaller one counts from a start."""


def read_csv(raw: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    size = length_of(raw)
    with io.TextIOWrapper(raw, ENCODING, "replace") as file:
        header = find_header(_lines(file))
        if header is None:
            raise SourceError("it has no time column")
        if len(header.names) > _MOST_COLUMNS:
            raise SourceError(
                f"it has more than {_MOST_COLUMNS} columns, the limit; of them, {MAX_CUSTOM_CHANNELS} may be"
                " channels of your own"
            )
        file.seek(0)
        rows = _rows(itertools.islice(_lines(file), header.line, None), header)
        batch = list(itertools.islice(rows, _ROWS_PER_BATCH))
        if not batch:
            raise SourceError("it has a header and no rows")
        table = _Table(header, [cells for _, cells in batch])
        while batch:
            yield Batch(_VEHICLE, table.samples(batch))
            progress(raw.tell() / size)
            batch = list(itertools.islice(rows, _ROWS_PER_BATCH))
    yield Batch(_VEHICLE, table.notices())


def _lines(file: TextIO) -> Iterator[str]:
    """A line that is too long is cut there, and its rest is left out."""
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest = file.readline(_LONGEST_LINE)
        yield line


def _rows(lines: Iterable[str], header: Header) -> Iterator[Row]:
    width = len(header.names)
    for number, line in enumerate(lines, header.line + 1):
        cells = split(line, header.delimiter)
        was_cut = len(cells) < width and not line.endswith("\n")
        is_header = cells[header.time_column :][:1] == [header.names[header.time_column]]
        if not (was_cut or is_header or line.startswith("#")) and "".join(cells).strip():
            yield number, cells + [""] * (width - len(cells))


class _Table:
    def __init__(self, header: Header, first_rows: list[list[str]]) -> None:
        self._header = header
        self._groups, self._facts, self._notices = group_columns(header)
        self._number = number_reader(itertools.chain.from_iterable(first_rows), header.delimiter)
        self._time = time_reader(header, [row[header.time_column] for row in first_rows], self._number)
        self._now: float | None = None
        self._told: dict[str, str] = {}
        self._skipped = 0
        self._first_skipped = ""
        for group in list(self._groups):
            column = group.columns[0][0]
            cells = [row[column] for row in first_rows if row[column].strip()]
            if cells and not any(map(self._is_number, cells)):
                self._groups.remove(group)
                self._notices.append(
                    f"Column {header.names[column]!r} is not read: {cells[0][:40]!r} is no number"
                )

    def _is_number(self, cell: str) -> bool:
        try:
            self._number(cell)
        except ValueError:
            return False
        return True

    def samples(self, rows: list[Row]) -> list[Sample]:
        samples: list[Sample] = []
        number, width = self._number, len(self._header.names)
        for line, cells in rows:
            try:
                time = self._time(cells[self._header.time_column])
            except ValueError:
                time = math.nan
            if not math.isfinite(time) or "".join(cells[width:]).strip():
                self._skip(line, cells)
                continue
            if self._now is None:
                samples.append((time, RECORD_TIME, (0.0,)))
                samples += [(time, UTC, (time,))] * (time > _UNIX_TIME_S)
            self._now = time
            for name, column in self._facts.items():
                samples += self._fact(time, name, tidy_text(cells[column]).rstrip(".").upper())
            for group in self._groups:
                try:
                    values = tuple([number(cells[column]) * factor for column, factor in group.columns])
                except ValueError:
                    self._skip(line, [cells[column] for column, _ in group.columns])
                    continue
                if not math.isnan(sum(values)):  # a blank: the stream has no sample in this row
                    samples.append((time, group.stream, values))
        return samples

    def _fact(self, time: float, name: str, text: str) -> list[Sample]:
        if not text or self._told.get(name) == text:
            return []
        self._told[name] = text
        if name == MODE:
            return [(time, MODE, (text,))]
        if text.lower() in _WORDS[name]:
            return [(time, name, (text.lower(),))]
        notice = f"The {name} {text[:40]!r} is not read: it must be one of {', '.join(_WORDS[name])}"
        self._notices += [notice] * (len(self._notices) < _MOST_NOTICES and notice not in self._notices)
        return []

    def _skip(self, line: int, cells: list[str]) -> None:
        self._skipped += 1
        self._first_skipped = (
            self._first_skipped or f"line {line}: {self._header.delimiter.join(cells)[:60]!r}"
        )

    def notices(self) -> list[Sample]:
        if self._now is None:
            raise SourceError(f"none of its rows fits its header, as on {self._first_skipped}")
        if self._skipped:
            self._notices.append(
                f"Unreadable rows or values were skipped: {self._skipped}, first on {self._first_skipped}"
            )
        return [(self._now, NOTICE, (text,)) for text in self._notices]
