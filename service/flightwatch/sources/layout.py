"""Read chosen fields from a packed little-endian record."""

import struct
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

Fields = tuple[Any, ...]
Unpack = Callable[[bytes, int], Fields]

C_TYPE_CODES = {
    "char": "s", "bool": "B", "int8_t": "b", "uint8_t": "B", "int16_t": "h", "uint16_t": "H", "int32_t": "i",
    "uint32_t": "I", "int64_t": "q", "uint64_t": "Q", "float": "f", "double": "d",
}  # fmt: skip


def c_columns(name: str, c_type: str, length: int) -> list[tuple[str, str]]:
    """A field's columns. It is an array if `length` is not 0; an array of characters is one column."""
    code = C_TYPE_CODES[c_type]
    if code == "s":
        return [(name, f"{length or 1}s")]
    return [(f"{name}[{index}]", code) for index in range(length)] or [(name, code)]


class Layout:
    def __init__(self, columns: Iterable[tuple[str, str]]) -> None:
        """`columns` gives each one's name and `struct` code, in the order they are stored."""
        self.columns: dict[str, tuple[int, str]] = {}
        """Each column's offset and code."""
        self.size = 0
        for name, code in columns:
            self.columns.setdefault(name, (self.size, code))
            self.size += struct.calcsize("<" + code)

    def unpacker(self, fields: Sequence[str]) -> Unpack | None:
        """Reads only `fields`, in that order, and fastest in stored order. None if one of them is missing."""
        if not all(name in self.columns for name in fields):
            return None
        stored = sorted(set(fields), key=self.columns.__getitem__)
        pattern = "<"
        for name in stored:
            offset, code = self.columns[name]
            pattern += f"{offset - struct.calcsize(pattern)}x{code}"
        unpack = struct.Struct(pattern).unpack_from
        if stored == list(fields):
            return unpack
        reorder = itemgetter(*map(stored.index, fields))
        return lambda data, offset: reorder(unpack(data, offset))


def text_of(value: object) -> str:
    """A text field, which a binary format pads with NULs."""
    return value.partition(b"\0")[0].decode(errors="replace") if isinstance(value, bytes) else str(value)
