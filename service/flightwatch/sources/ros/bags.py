"""A ROS 1 bag, or a ROS 2 bag as a folder, a .db3 or an .mcap."""

import contextlib
import itertools
import os
import shutil
import struct
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress, bag_parts
from flightwatch.sources.mavlink.tlog import TlogReader
from flightwatch.sources.record_time import RecordClock
from flightwatch.sources.ros.bag1 import Bag1
from flightwatch.sources.ros.db3 import Db3, connect, torn_bytes
from flightwatch.sources.ros.decoding import UndefinedType, decoder
from flightwatch.sources.ros.mcap import Mcap
from flightwatch.sources.ros.storage import ZSTD_MAGIC, Storage, Topic, decompress, zstd
from flightwatch.sources.ros.topics import absolute, assign_topics
from flightwatch.sources.ros.translate import RosTranslator
from flightwatch.telemetry.samples import NOTICE, RECORD_TIME, Batch, Sample
from flightwatch.telemetry.streams import CUSTOM_PREFIX

Decoded = tuple[int, str, Any]
"""(when it was recorded in nanoseconds, its topic, the message)."""

_MAVLINK_TOPICS = ("/mavlink/from", "/mavlink_source")
_MESSAGES_PER_BATCH = 128  # decoded messages are large, and more would leave the CPU's cache
_FRAMES_PER_BATCH = 1024  # enough to hold a heartbeat, by which a sender is known
_MAVLINK_1 = 0xFE


def read_bag(path: Path, config: Config, progress: Progress) -> Iterator[Batch]:
    with contextlib.ExitStack() as stack:
        bag = _Bag(
            [_open(part, stack) for part in (bag_parts(path) if path.is_dir() else [path])], config, progress
        )
        last: Batch | None = None
        # The autopilot's own frames say more than what mavros makes of them.
        for read in (_from_mavlink, _from_topics):
            for batch in read(bag, config):
                last = batch if batch.samples else last
                yield batch
            if last:
                break
        if last is None:
            if bag.is_damaged and not bag.topics:
                raise SourceError("it is a ROS bag that is cut or damaged before its first message")
            yield (last := Batch("ros", [(0.0, RECORD_TIME, (0.0,))]))
        yield Batch(last.vehicle, [(last.samples[-1][0], NOTICE, (text,)) for text in bag.notices()])


def _open(path: Path, stack: contextlib.ExitStack) -> Storage:
    file = stack.enter_context(path.open("rb"))
    head = file.read(32)
    if head.startswith(b"#ROSBAG"):
        return Bag1(file)
    if head.startswith(b"\x89MCAP"):
        return Mcap(file)
    if head.startswith(b"SQLite"):
        if torn := torn_bytes(head, path.stat().st_size):
            path = shutil.copyfile(path, _scratch_file(stack))
            os.truncate(path, path.stat().st_size - torn)
        return Db3(stack.enter_context(contextlib.closing(connect(path))))
    if head.startswith(ZSTD_MAGIC):
        unpacked = _scratch_file(stack)
        with (
            zstd.open(path) as packed,
            unpacked.open("wb") as copy,
            contextlib.suppress(EOFError, zstd.ZstdError),
        ):
            copy.write(start := packed.read(8))
            if start.startswith((b"SQLite", b"\x89MCAP")):
                shutil.copyfileobj(packed, copy)
        if unpacked.stat().st_size > 8:
            return _open(unpacked, stack)
    raise SourceError("it does not hold a ROS bag; if it is a compressed log, unpack it first")


def _scratch_file(stack: contextlib.ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory()), "bag")


class _Bag:
    """The decoded messages of a bag's files, and what could not be decoded."""

    def __init__(self, parts: list[Storage], config: Config, progress: Progress) -> None:
        self.topics = {topic.name for part in parts for topic in part.topics.values()}
        self.start_ns = parts[0].start_ns
        self._parts, self._config, self._progress = parts, config, progress
        self._undefined: set[str] = set()
        self._undecodable: set[str] = set()

    @property
    def is_damaged(self) -> bool:
        return any(part.is_damaged for part in self._parts)

    def messages(self, names: Collection[str]) -> Iterator[Decoded]:
        for index, part in enumerate(self._parts):
            topics = {number: topic for number, topic in part.topics.items() if topic.name in names}
            decoders = {
                number: decode for number, topic in topics.items() if (decode := self._decoder(topic))
            }
            if not decoders:
                continue

            def progress(fraction: float, done: int = index) -> None:
                self._progress((done + fraction) / len(self._parts))

            for time, number, data in part.messages(decoders, progress):
                topic = topics[number]
                try:
                    packed = not topic.is_ros1 and data.startswith(ZSTD_MAGIC)
                    message = decoders[number](decompress("zstd", data) if packed else data)
                except Exception:  # rosbags raises whatever wrong bytes lead to
                    self._undecodable.add(topic.name)
                else:
                    yield time, topic.name, message

    def _decoder(self, topic: Topic) -> Any:
        try:
            return decoder(topic, self._config.msg_paths)
        except UndefinedType as error:
            self._undefined.add(str(error).partition("/")[0])
        except Exception:  # or a wrong definition
            self._undecodable.add(topic.name)
        return None

    def notices(self) -> Iterator[str]:
        if self._undefined:
            packages = " and ".join(sorted(self._undefined))
            yield f"The bag does not define {packages}: pass --msg-path with the folder of the .msg files"
        if self._undecodable:
            names = ", ".join(sorted(self._undecodable))
            yield f"Messages that do not fit their definition were skipped, on {names}"
        if self.is_damaged:
            yield "The bag is cut or damaged, and only its sound part was read"


def _in_batches(messages: Iterator[Decoded], size: int) -> Iterator[list[Decoded]]:
    return iter(lambda: list(itertools.islice(messages, size)), [])


def _from_topics(bag: _Bag, config: Config) -> Iterator[Batch]:
    vehicles = assign_topics(bag.topics, config)
    readers = {vehicle: (RosTranslator(config), RecordClock()) for vehicle in vehicles}
    owners = {topic: vehicle for vehicle, topics in vehicles.items() for topic in topics}
    for messages in _in_batches(bag.messages(owners), _MESSAGES_PER_BATCH):
        batches: dict[str, list[Sample]] = {vehicle: [] for vehicle in vehicles}
        for time_ns, topic, message in messages:
            (translator, clock), samples = readers[owners[topic]], batches[owners[topic]]
            translated = translator.translate(topic, message, time_ns * 1e-9)
            if translated and (now := translator.now) is not None and not clock.earliest <= now < clock.due:
                samples += clock.check(now, (time_ns - bag.start_ns) * 1e-9)
            samples += translated
        yield from itertools.starmap(Batch, batches.items())


def _from_mavlink(bag: _Bag, config: Config) -> Iterator[Batch]:
    """Reads the frames as the tlog that they would have made."""
    links = {topic for topic in bag.topics if absolute(topic).endswith(_MAVLINK_TOPICS)}
    if not links:
        return
    fields = {absolute(field.message) for field in config.fields_from("ros")}
    custom = {topic for topic in bag.topics if absolute(topic) in fields}
    reader, translator = TlogReader(config, bag.start_ns // 1000), RosTranslator(config)
    for messages in _in_batches(bag.messages(links | custom), _FRAMES_PER_BATCH):
        for is_link, run in itertools.groupby(messages, lambda message: message[1] in links):
            if is_link:
                yield from reader.feed(b"".join(_records(run)), last=True)
                continue
            for vehicle, now in list(reader.clocks().items())[:1]:
                translated = [
                    s for _, topic, message in run for s in translator.translate(topic, message, now)
                ]
                own = [
                    (now, name, values) for _, name, values in translated if name.startswith(CUSTOM_PREFIX)
                ]
                yield Batch(vehicle, own)


def _records(messages: Iterable[Decoded]) -> Iterator[bytes]:
    for time_ns, _, frame in messages:
        with contextlib.suppress(AttributeError, TypeError, ValueError, struct.error):
            sender = (frame.seq, frame.sysid, frame.compid)
            if frame.magic == _MAVLINK_1:
                header, signature = bytes((frame.magic, frame.len, *sender, frame.msgid)), b""
            else:
                flags = (frame.incompat_flags, frame.compat_flags)
                header = bytes((frame.magic, frame.len, *flags, *sender)) + struct.pack("<I", frame.msgid)[:3]
                signature = bytes(13 * (frame.incompat_flags & 1))
            payload = frame.payload64.tobytes()[: frame.len]
            yield (
                struct.pack(">Q", time_ns // 1000)
                + header
                + payload
                + struct.pack("<H", frame.checksum)
                + signature
            )
