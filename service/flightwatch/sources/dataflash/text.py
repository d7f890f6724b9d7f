"""A DataFlash log as Mission Planner saves it in text: a row a line, its values already scaled."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

from flightwatch.config import Config
from flightwatch.sources.dataflash.translate import Getter, RowFormat, RowTranslator
from flightwatch.sources.files import Progress, read_chunks
from flightwatch.telemetry.samples import Batch

_LONGEST_LINE = 4096


def read_text_dataflash(file: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    translator = RowTranslator(config)
    formats: dict[str, tuple[RowFormat, int]] = {}
    rest = ""  # a line with no end was cut, perhaps within a number
    for chunk in read_chunks(file, progress):
        *lines, rest = (
            (rest[:_LONGEST_LINE] + chunk.decode("ascii", "ignore")).replace("\r", "\n").split("\n")
        )
        for line in lines:
            name, _, values = line.partition(",")
            if name == "FMT":
                formats.update(_define(values))
            elif name in formats:
                form, width = formats[name]
                if translator.wants(name) and len(cells := values.split(",", width - 1)) == width:
                    with contextlib.suppress(ValueError):
                        translator.row(form, cells, 0)
            elif line and not formats:
                translator.banner(line)
        yield from translator.batches(last=not chunk)


def _define(values: str) -> dict[str, tuple[RowFormat, int]]:
    cells = [cell.strip() for cell in values.split(",")]
    if len(cells) < 5 or len(cells[3]) != len(cells[4:]):
        return {}
    name, types, columns = cells[2], cells[3], cells[4:]

    def getter(fields: Sequence[str]) -> Getter | None:
        if not set(fields) <= set(columns):
            return None
        places = [columns.index(field) for field in fields]
        readers = [(place, _reader(name, columns[place], types[place])) for place in places]
        return lambda cells, _: tuple([read(cells[place]) for place, read in readers])

    return {name: (RowFormat(name, types, columns, getter), len(columns))}


def _mode(cell: str) -> float | str:
    return float(cell) if cell.strip().isdigit() else cell.strip()


def _reader(message: str, column: str, kind: str) -> Callable[[str], object]:
    if (message, column, kind) == ("MODE", "Mode", "M"):
        return _mode
    return str.strip if kind in "nNZ" else float
