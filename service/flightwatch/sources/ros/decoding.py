"""Decode a topic's bytes.

rosbags builds an object for every part of a message, which costs more than all else in reading a bag. So
where the wanted fields are plain, they are unpacked by their offsets, and rosbags decodes only the rest.
"""

import re
import struct
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from flightwatch.sources.compression import ZSTD_MAGIC, check_growth, decompress
from flightwatch.sources.layout import Fields, text_of
from flightwatch.sources.ros.definitions import Types, types_of
from flightwatch.sources.ros.storage import Topic

_CODES = {
    "bool": "?", "byte": "b", "octet": "B", "char": "B", "int8": "b", "uint8": "B", "int16": "h",
    "uint16": "H", "int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f", "float64": "d",
}  # fmt: skip
_LITTLE_ENDIAN_CDR, _CDR_HEADER_BYTES = b"\0\1", 4
_COUNT = struct.Struct("<I")
_MOST_SHAPES = 512
_MOST_STEPS = 100_000
_FILLER = "structure_needs_at_least_one_member"


class Decoder:
    """`decode` gives the values of `columns`, or an object where `columns` is None. It raises ValueError."""

    def __init__(self, topic: Topic, wanted: Collection[str], msg_paths: Sequence[Path]) -> None:
        self._topic, self._types = topic, types_of(topic, tuple(msg_paths))
        self._shapes: dict[int, _Shape] = {}
        self._packed_bytes = self._unpacked_bytes = 0
        self._deserialize: Callable[[bytes, str], Any] | None = None
        leaves = dict(
            _leaves(self._types, topic.type, "", {re.sub(r"\[\d+\]", "[]", path) for path in wanted})
        )
        columns = tuple(path for path, is_plain in leaves.items() if is_plain and path in wanted)
        is_plain = not any(path.startswith(leaf) for path in wanted for leaf, ok in leaves.items() if not ok)
        self.columns = columns if is_plain else None
        self.decode: Callable[[bytes], Any] = self._by_offsets if is_plain else self._by_rosbags

    def _by_offsets(self, data: bytes) -> Sequence[Any]:
        shape = self._shapes.get(len(data))
        if shape is None or shape.read_counts(data) != shape.counts:
            if (plain := self._unpacked(data)) is not data:
                return self._by_offsets(plain)
            shape = _Shape(self._types, self._topic, self.columns or (), data)
            if len(self._shapes) < _MOST_SHAPES:
                self._shapes[len(data)] = shape
        return shape.read(data)

    def _by_rosbags(self, data: bytes) -> Any:
        data = self._unpacked(data)
        try:
            if self._deserialize is None:
                store = get_typestore(Stores.EMPTY)
                store.register(self._types)
                self._deserialize = store.deserialize_ros1 if self._topic.is_ros1 else store.deserialize_cdr
            return self._deserialize(data, self._topic.type)
        except Exception as error:  # rosbags raises whatever wrong bytes lead to
            raise ValueError("it does not fit its definition") from error

    def _unpacked(self, data: bytes) -> bytes:
        """rosbag2 can compress each message by itself."""
        if self._topic.is_ros1 or not data.startswith(ZSTD_MAGIC):
            return data
        plain = decompress("zstd", data)
        self._packed_bytes += len(data)
        self._unpacked_bytes += len(plain)
        check_growth(self._unpacked_bytes, self._packed_bytes)
        if plain.startswith(ZSTD_MAGIC):
            raise ValueError("it is compressed twice")
        return plain


def _leaves(types: Types, name: str, prefix: str, wanted: Collection[str]) -> Iterator[tuple[str, bool]]:
    """The paths on the way to `wanted`, in stored order. Those that only rosbags can read are False."""
    for field, (node, details) in types[name][1]:
        path = prefix + field
        pattern = re.sub(r"\[\d+\]", "[]", path)
        if not any(one == pattern or one.startswith((f"{pattern}.", f"{pattern}[")) for one in wanted):
            continue
        if node == Nodetype.BASE:
            yield path, True
        elif node == Nodetype.NAME:
            yield from _leaves(types, details, f"{path}.", wanted)
        elif node == Nodetype.SEQUENCE or pattern in wanted:
            of_numbers = details[0][0] == Nodetype.BASE and details[0][1][0] in _CODES
            yield path, of_numbers and f"{pattern}[]" not in wanted
        elif details[0][0] == Nodetype.BASE:
            yield from ((f"{path}[{index}]", True) for index in range(details[1]))
        else:
            for index in range(details[1]):
                yield from _leaves(types, details[0][1], f"{path}[{index}].", wanted)


class _Shape:
    """Where the fields lie in each message whose texts and sequences are as long as one example's."""

    def __init__(self, types: Types, topic: Topic, columns: Collection[str], data: bytes) -> None:
        self._types, self._columns, self._data, self._is_cdr = types, set(columns), data, not topic.is_ros1
        self._at = _CDR_HEADER_BYTES if self._is_cdr else 0
        self._steps = 0
        self._fields: list[tuple[int, str]] = []
        self._counts = [(0, "2s")] if self._is_cdr else []
        self._conversions: list[tuple[int, Callable[[bytes], object]]] = []
        try:
            self._walk(Nodetype.NAME, topic.type, "")
        except (struct.error, KeyError, RecursionError) as error:
            raise ValueError("it does not fit its definition") from error
        padding = range(4 if self._is_cdr else 1)
        if len(data) - self._at not in padding or (self._is_cdr and not data.startswith(_LITTLE_ENDIAN_CDR)):
            raise ValueError("it does not fit its definition")
        self.read_counts, self._unpack = _unpacker(self._counts), _unpacker(self._fields)
        self.counts = self.read_counts(data)
        self.read: Callable[[bytes], Sequence[Any]] = self._converted if self._conversions else self._unpack
        self._data = b""

    def _converted(self, data: bytes) -> Sequence[Any]:
        values = list(self._unpack(data))
        for place, convert in self._conversions:
            values[place] = convert(values[place])
        return values

    def _walk(self, node: Nodetype, details: Any, path: str) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise ValueError("it has too many parts")
        if node == Nodetype.NAME:
            for field, kind in self._types[details][1]:
                if self._is_cdr or field != _FILLER:
                    self._walk(kind[0], kind[1], f"{path}.{field}" if path else field)
        elif node == Nodetype.BASE and details[0] == "string":
            self._take(path, f"{self._count()}s", 1, text_of)
        elif node == Nodetype.BASE:
            self._take(path, _CODES[details[0]], struct.calcsize(_CODES[details[0]]))
        else:
            (inner, inner_details), length = (
                details[0],
                details[1] if node == Nodetype.ARRAY else self._count(),
            )
            code = _CODES.get(inner_details[0]) if inner == Nodetype.BASE else None
            if code and (node == Nodetype.SEQUENCE or path in self._columns):
                size = struct.calcsize(code)
                self._take(
                    path, f"{length * size}s", size if length else 1, partial(array, code.replace("?", "B"))
                )
            else:
                for index in range(length):
                    self._walk(inner, inner_details, f"{path}[{index}]")

    def _count(self) -> int:
        self._take("", "I", _COUNT.size)
        self._counts.append((self._at - _COUNT.size, "I"))
        count: int = _COUNT.unpack_from(self._data, self._at - _COUNT.size)[0]
        return count

    def _take(
        self, path: str, code: str, alignment: int, convert: Callable[[bytes], object] | None = None
    ) -> None:
        if self._is_cdr:
            self._at += -(self._at - _CDR_HEADER_BYTES) % alignment
        if path in self._columns:
            if convert:
                self._conversions.append((len(self._fields), convert))
            self._fields.append((self._at, code))
        self._at += struct.calcsize(code)
        if self._at > len(self._data):
            raise ValueError("it is shorter than its definition")


def _unpacker(fields: list[tuple[int, str]]) -> Callable[[bytes], Fields]:
    pattern, end = "<", 0
    for offset, code in fields:
        pattern += f"{offset - end}x{code}"
        end = offset + struct.calcsize(code)
    return struct.Struct(pattern).unpack_from
