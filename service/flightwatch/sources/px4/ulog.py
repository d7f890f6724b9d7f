"""PX4's ULog file.

pyulog reads the definitions. It would hold all the data in memory, topic by topic, so the data section is
walked here, a piece at a time and in the order it was logged.
"""

import contextlib
import io
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

from pyulog import ULog

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.complaints import warning
from flightwatch.sources.files import Progress, read_chunks, vehicle_name
from flightwatch.sources.layout import C_TYPE_CODES, Layout, Unpack, c_columns, text_of
from flightwatch.sources.px4.facts import version_text
from flightwatch.sources.px4.topics import Px4Topics
from flightwatch.sources.rules import Binder, Convert, custom_rule
from flightwatch.telemetry.samples import BOARD_ID, FIRMWARE, NOTICE, RECORD_TIME, Batch, Sample

_FILE_HEADER_BYTES = 16
_MOST_DEFINITION_BYTES = 4 << 20
_LARGEST_RECORD = 10_000
_MOST_HEADERS = 4096
_DEEPEST_NESTING = 4
_LONGEST_LOG_S = 1e7
_DATA, _SUBSCRIPTION, _TEXT, _TAGGED_TEXT = b"DALC"
_OTHER_KINDS = frozenset(b"BFIMPQRSO")
_DEFINITION_KINDS = b"BFIP"
_WARNING_LEVELS = b"01234"
_HEADER = struct.Struct("<HBH")  # size, kind and, in a data record, its subscription
_STAMP = struct.Struct("<Q")
_DATA_HEADER = re.compile(rb"(?=.[\0-\x27]D)", re.DOTALL)


def read_ulog(file: BinaryIO, config: Config, progress: Progress) -> Iterator[Batch]:
    header = _read_definitions(file)
    parameters = {name: v for name, v in header.initial_parameters.items() if isinstance(v, int | float)}
    topics = Px4Topics(parameters)
    start = header.start_timestamp * 1e-6
    vehicle = vehicle_name(parameters.get("MAV_SYS_ID"))
    facts: list[Sample] = [
        (start, RECORD_TIME, (0.0,)),
        (start, FIRMWARE, (_firmware(header.msg_info_dict),)),
    ]
    if re.fullmatch(
        r"[0-9a-f]*[1-9a-f][0-9a-f]*", board := str(header.msg_info_dict.get("sys_uuid"))[:64].lower()
    ):
        facts.append((start, BOARD_ID, (board,)))
    if isinstance(mav_type := parameters.get("MAV_TYPE"), int):
        facts += topics.vehicle_type(start, mav_type)
    rules = [*topics.rules(), *map(custom_rule, config.fields_from("ulog"))]
    binder: Binder[Unpack] = Binder(rules)
    text_fields = {name for custom in config.fields_from("ulog") for name, _ in custom.where}
    walker, now = _Walker(header.message_formats, binder, start, text_fields), start
    file.seek(_FILE_HEADER_BYTES)
    for chunk in read_chunks(file, progress):
        samples = walker.feed(chunk)
        now = samples[-1][0] if samples else now
        if not chunk:
            samples += [(now, NOTICE, (text,)) for text in binder.unread()]
        if facts and (samples or not chunk):
            # Logging may begin long after the header's stamp, and the facts must not be left behind there.
            first = samples[0][0] if samples else start
            samples[:0] = [
                (first, name, (first - start,) if name == RECORD_TIME else v) for _, name, v in facts
            ]
            facts = []
        yield Batch(vehicle, topics.mend(samples))


def _read_definitions(file: BinaryIO) -> Any:
    data = file.read(_MOST_DEFINITION_BYTES)
    # pyulog never returns from some cut headers, so it gets whole records only.
    records, at = [data[:_FILE_HEADER_BYTES]], _FILE_HEADER_BYTES
    while at + 3 <= len(data):
        kind, end = data[at + 2], at + 3 + (data[at] | data[at + 1] << 8)
        if end > len(data) or not _is_sound(data, at) or not (end + 3 > len(data) or _is_sound(data, end)):
            at += 1
        elif kind == _SUBSCRIPTION:
            break
        else:
            records += [data[at:end]] * (kind in _DEFINITION_KINDS)
            at = end
    head = io.BytesIO(b"".join(records))
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # pyulog prints its doubts
            header = ULog(head, parse_header_only=True)
    except Exception as error:  # and raises whatever damaged bytes lead to
        raise SourceError(f"its ULog header is cut or damaged ({error})") from error
    if not header.message_formats:
        raise SourceError("its ULog header is cut or damaged (it defines no topic)")
    return header


def _firmware(info: dict[str, Any]) -> str:
    release = info.get("ver_sw_release")
    if isinstance(release, int) and release >> 8:
        return f"PX4 v{version_text(release)}"
    return f"PX4 {text_of(info.get('ver_sw', ''))[:8]}".strip()


def _columns(
    formats: dict[str, Any], name: str, prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, str]]:
    if depth > _DEEPEST_NESTING or not formats[name].fields:
        raise KeyError(name)
    for c_type, length, field in formats[name].fields:
        if c_type in C_TYPE_CODES:
            yield from c_columns(prefix + field, c_type, length)
        else:
            for part in [f"{field}[{index}]" for index in range(length)] or [field]:
                yield from _columns(formats, c_type, f"{prefix}{part}.", depth + 1)


class _Walker:
    """Feed it the file in pieces, then an empty one."""

    def __init__(
        self, formats: dict[str, Any], binder: Binder[Unpack], start: float, text_fields: set[str]
    ) -> None:
        self._text_fields = text_fields
        self._formats, self._binder, self._start = formats, binder, start
        self._subscriptions: dict[int, tuple[str, int]] = {}
        self._layouts: dict[str, tuple[Layout, range] | None] = {}
        self._known: dict[bytes, tuple[int, int, list[tuple[Unpack, Convert]]]] = {}
        """By a data record's header, the same for all of a topic: its size, stamp's offset and rules."""
        self._rest = b""
        self._is_lost = False

    def feed(self, chunk: bytes) -> list[Sample]:
        data = self._rest + chunk
        size = len(data)
        # A record is whole only if a sound header follows it, so the end of a piece waits for the next.
        stop = size - (_LARGEST_RECORD + 2 * _HEADER.size if chunk else _HEADER.size)
        known, read_stamp = self._known, _STAMP.unpack_from
        start, latest = self._start, self._start + _LONGEST_LOG_S
        samples: list[Sample] = []
        at = self._find_data(data, 0, stop) if self._is_lost else 0
        while at <= stop:
            body = at + 5
            try:
                length, stamp_at, bindings = known[data[at:body]]
            except KeyError:
                at = self._meet(data, at, stop, samples)
                continue
            at += length
            if not bindings:
                continue
            if not (data[at + 2] == _DATA or _is_sound(data, at) if at + 2 < size else at <= size):
                at = self._find_data(data, body, stop)
            elif (time := read_stamp(data, body + stamp_at)[0] * 1e-6) < latest:
                if time < start:  # a topic's last value from before logging began
                    time = start
                for unpack, convert in bindings:
                    samples += convert(time, *unpack(data, body))
        self._rest = data[at:]
        return samples

    def _meet(self, data: bytes, at: int, stop: int, samples: list[Sample]) -> int:
        """A topic's first record, a record of another kind, or damage. Gives the offset to go on from."""
        length, kind, number = _HEADER.unpack_from(data, at)
        end: int = at + 3 + length
        if end > len(data) or not _is_sound(data, at) or not (end + 3 > len(data) or _is_sound(data, end)):
            return self._find_data(data, at + 1, stop)
        if kind == _SUBSCRIPTION and length > 3:
            subscription = (text_of(data[at + 6 : end]), data[at + 3])
            self._subscriptions.setdefault(data[at + 4] | data[at + 5] << 8, subscription)
        elif kind in (_TEXT, _TAGGED_TEXT):
            samples += self._warning(data[at + 3 : end], 1 if kind == _TEXT else 3)
        elif kind == _DATA and number in self._subscriptions and len(self._known) < _MOST_HEADERS:
            name, instance = self._subscriptions[number]
            bindings, stamp_at = [], 0
            if self._binder.wants(name):
                if name not in self._layouts:
                    self._layouts[name] = self._layout(name)
                found = self._layouts[name]
                if found is None or length not in found[1]:
                    reason = "its records do not fit its format" if found else "its format is not usable"
                    self._binder.refuse(name, reason)
                    return end
                stamp_at = found[0].columns["timestamp"][0]
                bindings = self._binder.bind(name, instance, partial(self._unpacker, found[0]))
            self._known[data[at : at + _HEADER.size]] = (3 + length, stamp_at, bindings)
            return at
        return end

    def _unpacker(self, layout: Layout, fields: Sequence[str]) -> Unpack | None:
        """Only a custom channel's `where` may ask for text."""
        texts = {name for name in fields if layout.columns.get(name, (0, ""))[1].endswith("s")}
        return layout.unpacker(fields) if texts <= self._text_fields else None

    def _find_data(self, data: bytes, start: int, stop: int) -> int:
        """After damage, the next data record with a header that has been seen before."""
        self._is_lost = False
        if not self._known:  # the subscriptions may be yet to come, so try each byte
            return start
        for match in _DATA_HEADER.finditer(data, start):
            if match.start() <= stop and data[match.start() : match.start() + _HEADER.size] in self._known:
                return match.start()
        self._is_lost = True
        return max(start, stop + 1)

    def _layout(self, name: str) -> tuple[Layout, range] | None:
        """With the sizes that a record may have: padding at its end need not be logged."""
        try:
            columns = [c for c, _ in zip(_columns(self._formats, name), range(_LARGEST_RECORD), strict=False)]
        except KeyError:
            return None
        padded = Layout(columns).size
        while columns and columns[-1][0].startswith("_padding"):
            columns.pop()
        if (
            next((code for column, code in columns if column == "timestamp"), "") != "Q"
            or padded >= _LARGEST_RECORD
        ):
            return None
        layout = Layout(columns)
        return layout, range(layout.size + 2, padded + 3)

    def _warning(self, body: bytes, stamp_at: int) -> Iterable[Sample]:
        if len(body) <= stamp_at + _STAMP.size or body[0] not in _WARNING_LEVELS:
            return ()
        time = max(_STAMP.unpack_from(body, stamp_at)[0] * 1e-6, self._start)
        return warning(time, text_of(body[stamp_at + _STAMP.size :]))


def _is_sound(data: bytes, at: int) -> bool:
    """Whether a record's header could be at `at`."""
    kind = data[at + 2]
    known = kind in _OTHER_KINDS or kind in (_DATA, _SUBSCRIPTION, _TEXT, _TAGGED_TEXT)
    return known and 0 < data[at] | data[at + 1] << 8 <= _LARGEST_RECORD
