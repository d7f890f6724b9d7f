"""A binary DataFlash log: rows that start with two magic bytes and a type, which an earlier FMT row defines.

pymavlink's DFReader maps and indexes the whole file and prints at every bad byte, so it serves only as the
reference in the tests.
"""

import struct
from collections.abc import Iterator, Sequence
from operator import mul
from typing import BinaryIO

from flightwatch.config import Config
from flightwatch.sources.dataflash.translate import Getter, RowFormat, RowTranslator
from flightwatch.sources.files import Progress, read_chunks
from flightwatch.sources.layout import Layout, text_of
from flightwatch.telemetry.samples import Batch

_MAGIC = b"\xa3\x95"
_HEADER_BYTES = 3
_LONGEST_ROW = 255
_FMT_TYPE = 0x80
_FMT = struct.Struct("<BB4s16s64s")
_CODES = {
    **{code: code for code in "bBhHiIqQfd"},
    "a": "64s", "n": "4s", "N": "16s", "Z": "64s", "c": "h", "C": "H", "e": "i", "E": "I", "L": "i", "M": "B",
    "g": "e",
}  # fmt: skip
_FACTORS = {"c": 0.01, "C": 0.01, "e": 0.01, "E": 0.01, "L": 1e-7}
_PADDING = (b"\xff\xff", b"\0\0")


def read_binary_dataflash(file: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    translator = RowTranslator(config)
    translate = translator.row
    lengths = [0] * 256
    lengths[_FMT_TYPE] = _HEADER_BYTES + _FMT.size
    formats: list[RowFormat | None] = [None] * 256
    data, at = b"", 0
    for chunk in read_chunks(file, progress):
        data, at = data[at:] + chunk, 0
        size = len(data)
        stop = size - (_LONGEST_ROW + _HEADER_BYTES if chunk else _HEADER_BYTES)
        while at <= stop:
            kind = data[at + 2]
            end = at + lengths[kind]
            # Rows have no checksum. One that lost its tail shows by what follows it.
            if (
                data[at] == 0xA3
                and data[at + 1] == 0x95
                and at < end <= size
                and (end == size or data[end] == 0xA3 or data[end : end + 2] in _PADDING)
            ):
                if form := formats[kind]:
                    translate(form, data, at + _HEADER_BYTES)
                elif kind == _FMT_TYPE:
                    _define(_FMT.unpack_from(data, at + _HEADER_BYTES), lengths, formats)
                at = end
            else:
                found = data.find(_MAGIC, at + 1)
                at = found if found >= 0 else size - 1
        formats = [form if form and translator.wants(form.name) else None for form in formats]
        yield from translator.batches(last=not chunk)


def _define(
    row: tuple[int, int, bytes, bytes, bytes], lengths: list[int], formats: list[RowFormat | None]
) -> None:
    kind, length = row[:2]
    name, types, names = map(text_of, row[2:])
    columns = names.split(",")
    if kind == _FMT_TYPE or length < _HEADER_BYTES or not all(letter in _CODES for letter in types):
        return
    layout = Layout(zip(columns, map(_CODES.__getitem__, types), strict=False))
    if layout.size > length - _HEADER_BYTES:
        return
    factors = {
        column: _FACTORS.get(letter, 1) for column, letter in reversed([*zip(columns, types, strict=False)])
    }

    def getter(fields: Sequence[str]) -> Getter | None:
        unpack = layout.unpacker(fields)
        if unpack is None or all(factors[field] == 1 for field in fields):
            return unpack
        scales = [factors[field] for field in fields]
        return lambda data, at: tuple(map(mul, unpack(data, at), scales))

    lengths[kind], formats[kind] = length, RowFormat(name, types, columns, getter)
