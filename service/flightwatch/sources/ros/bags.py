"""A ROS 1 bag, or a ROS 2 bag as a folder, a .db3 or an .mcap."""

import contextlib
import itertools
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.compression import TooLarge
from flightwatch.sources.files import Progress
from flightwatch.sources.packed import head_of, is_packed, open_log
from flightwatch.sources.ros import mavlink
from flightwatch.sources.ros.bag1 import Bag1
from flightwatch.sources.ros.db3 import Db3, connect, mend_copy, torn_bytes
from flightwatch.sources.ros.decoding import Decoder
from flightwatch.sources.ros.definitions import UndefinedType
from flightwatch.sources.ros.mcap import Mcap
from flightwatch.sources.ros.parts import BagFiles
from flightwatch.sources.ros.storage import Message, Storage
from flightwatch.sources.ros.topics import absolute, assign_topics
from flightwatch.sources.ros.translate import RosTranslator, Subscription
from flightwatch.telemetry.samples import NOTICE, RECORD_TIME, Batch
from flightwatch.telemetry.streams import CUSTOM_PREFIX

_MOST_NAMED = 6


def read_bag(files: BagFiles, config: Config, progress: Progress) -> Iterator[Batch]:
    """One part is open at a time, so a packed bag needs room to unpack only its largest."""
    notices = [f"The bag lacks its part {_some(files.missing)}"] if files.missing else []
    reader, last = _Reader(config), None
    for batch in itertools.chain(_read_parts(files, reader, notices, progress), reader.finish()):
        last = batch if batch.samples else last
        yield batch
    if last is None:
        if reader.is_damaged and not reader.topics:
            raise SourceError("it is a ROS bag that is cut or damaged before its first message")
        yield (last := Batch("ros", [(0.0, RECORD_TIME, (0.0,))]))
    yield Batch(last.vehicle, [(last.samples[-1][0], NOTICE, (t,)) for t in (*notices, *reader.notices())])


def _read_parts(
    files: BagFiles, reader: "_Reader", notices: list[str], progress: Progress
) -> Iterator[Batch]:
    starts: dict[int, Path] = {}
    unread: dict[str, SourceError] = {}
    for index, copies in enumerate(files.parts):
        with contextlib.ExitStack() as stack:
            try:
                part = _open_best(copies, stack, notices)
            except TooLarge:
                raise
            except SourceError as error:
                unread[copies[0].name] = error
                continue
            if part.start_ns and starts.setdefault(part.start_ns, copies[0]) != copies[0]:
                notices.append(f"{copies[0].name} is not read: it repeats {starts[part.start_ns].name}")
                continue
            yield from reader.read(part, partial(_report, progress, index, len(files.parts)))
    if len(unread) == len(files.parts):
        raise next(iter(unread.values()))
    notices += [f"The bag's part {name} is not read: {error}" for name, error in unread.items()]


def _report(progress: Progress, index: int, count: int, done: float) -> None:
    progress((index + done) / count)


def _open_best(copies: list[Path], stack: contextlib.ExitStack, notices: list[str]) -> Storage:
    """A power cut while a part is being packed or unpacked leaves two copies, of which one is cut."""
    for copy in copies if len(copies) > 1 else ():
        remarks: list[str] = []
        with contextlib.suppress(SourceError):
            if not (part := _open(copy, stack, remarks)).is_damaged and not remarks:
                return part
    return _open(max(copies, key=lambda copy: bool(head_of(copy, 1))), stack, notices)


def _open(path: Path, stack: contextlib.ExitStack, notices: list[str]) -> Storage:
    head = head_of(path, 32)
    if head.startswith((b"#ROSBAG", b"\x89MCAP")):
        return (Bag1 if head.startswith(b"#") else Mcap)(stack.enter_context(open_log(path, notices)))
    if not head.startswith(b"SQLite"):
        raise SourceError("it does not hold a ROS bag" if head else "it is empty")
    if not is_packed(path) and not torn_bytes(head, path.stat().st_size):
        return Db3(stack.enter_context(contextlib.closing(connect(path))))
    databases: list[sqlite3.Connection] = []

    def attach(named: Path) -> None:
        databases.append(stack.enter_context(contextlib.closing(connect(named, is_copy=True))))

    mend_copy(stack.enter_context(open_log(path, notices, while_named=attach)))
    return Db3(databases[0])


class _Reader:
    """What lasts from one part of a bag to the next."""

    def __init__(self, config: Config) -> None:
        self.topics: set[str] = set()
        self.is_damaged = False
        self._config = config
        self._start_ns = 0
        self._frames: mavlink.MavlinkMessages | None = None
        self._custom = RosTranslator(config) if config.fields_from("ros") else None
        self._translators: dict[str, RosTranslator] = {}
        self._subscriptions: dict[object, Subscription] = {}
        self._undefined: set[str] = set()
        self._undecodable: set[str] = set()

    def read(self, part: Storage, progress: Progress) -> Iterator[Batch]:
        self.topics |= {topic.name for topic in part.topics.values()}
        self._start_ns = self._start_ns or part.start_ns
        if not self._translators:
            yield from self._from_mavlink(part, progress)
        if not self._frames:
            yield from self._from_topics(part, progress)
        self.is_damaged |= part.is_damaged

    def finish(self) -> Iterator[Batch]:
        if self._frames:
            yield from self._frames.senders.finish()

    def notices(self) -> Iterator[str]:
        translators = [*self._translators.values(), *filter(None, [self._custom])]
        if self._undefined:
            packages = " and ".join(sorted(self._undefined))
            yield f"The bag does not define {packages}: pass --msg-path with the folder of the .msg files"
        if misfits := self._undecodable.union(*(translator.misfits for translator in translators)):
            yield f"Messages that do not fit their definition were skipped, on {_some(sorted(misfits))}"
        for translator in translators:
            yield from translator.unread()
        if self.topics and not (self._frames or self._translators):
            yield (
                f"None of the bag's topics ({_some(sorted(self.topics))}) is of mavros, px4_msgs or AP_DDS;"
                " map your own under [ros.topics]"
            )
        if self.is_damaged:
            yield "The bag is cut or damaged, and only its sound part was read"

    def _decoders(
        self, part: Storage, names: Collection[str], fields_of: Callable[[str], Collection[str]]
    ) -> dict[int, Decoder]:
        decoders = {}
        for number, topic in part.topics.items():
            try:
                if topic.name in names:
                    decoders[number] = Decoder(topic, fields_of(topic.name), self._config.msg_paths)
            except UndefinedType as error:
                self._undefined.add(str(error).partition("/")[0])
            except Exception:  # rosbags raises whatever a wrong definition leads to
                self._undecodable.add(topic.name)
        return decoders

    def _subscribe(
        self, part: Storage, names: Collection[str], translator: RosTranslator
    ) -> dict[int, Subscription]:
        """A topic keeps its subscription from part to part, and with it its place in time."""
        found = {}
        for number, decoder in self._decoders(part, names, translator.fields_of).items():
            topic = part.topics[number]
            new = Subscription(topic.name, decoder.decode, decoder.columns)
            found[number] = self._subscriptions.setdefault((id(translator), topic), new)
        return found

    def _from_topics(self, part: Storage, progress: Progress) -> Iterator[Batch]:
        vehicles = {}
        for vehicle, names in assign_topics(self.topics, self._config).items():
            if vehicle not in self._translators:
                self._translators[vehicle] = RosTranslator(self._config)
            vehicles[vehicle] = self._subscribe(part, names, self._translators[vehicle])
        wanted, start_ns = {number for own in vehicles.values() for number in own}, self._start_ns
        for messages in part.messages(wanted, progress) if wanted else ():
            for vehicle, own in vehicles.items():
                arrivals = [((ns - start_ns) * 1e-9, own[n], data) for ns, n, data in messages if n in own]
                yield Batch(vehicle, self._translators[vehicle].translate_all(arrivals, from_file=True))
                for number in [number for number, topic in own.items() if topic.is_superseded]:
                    wanted.discard(number)
                    del own[number]

    def _from_mavlink(self, part: Storage, progress: Progress) -> Iterator[Batch]:
        names = {topic for topic in self.topics if absolute(topic).endswith(mavlink.TOPICS)}
        links = self._decoders(part, names, lambda _: mavlink.FIELDS)
        if not links:
            return
        fields = {absolute(field.message) for field in self._config.fields_from("ros")}
        names = {topic for topic in self.topics if absolute(topic) in fields}
        custom = self._subscribe(part, names, self._custom) if self._custom else {}
        frames = self._frames or mavlink.MavlinkMessages(self._config, self._start_ns)
        for messages in part.messages({*links, *custom}, progress):
            for is_link, run in (
                itertools.groupby(messages, lambda m: m[1] in links) if custom else [(True, messages)]
            ):
                yield from frames.take(list(run), links) if is_link else self._own_fields(run, custom, frames)
        self._undecodable |= {part.topics[number].name for number in frames.misfits}
        frames.misfits.clear()
        self._frames = frames if frames.senders.has_vehicle() else None

    def _own_fields(
        self, messages: Iterable[Message], custom: dict[int, Subscription], frames: mavlink.MavlinkMessages
    ) -> Iterator[Batch]:
        """The user's own channels take the time of the autopilot's latest frame."""
        for vehicle, now in list(frames.senders.clocks().items())[:1]:
            arrivals = [(now, custom[number], data) for _, number, data in messages]
            samples = self._custom.translate_all(arrivals) if self._custom else []
            yield Batch(
                vehicle, [(now, *sample[1:]) for sample in samples if sample[1].startswith(CUSTOM_PREFIX)]
            )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
