"""A bag's `mavlink/from`: the autopilot's own frames, which say more than what mavros makes of them."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

from flightwatch.config import Config
from flightwatch.sources.mavlink.frames import Frame, payload_readers
from flightwatch.sources.mavlink.senders import Senders
from flightwatch.sources.mavlink.translate import wanted_fields
from flightwatch.sources.ros.decoding import Decoder
from flightwatch.sources.ros.storage import Message
from flightwatch.telemetry.samples import Batch

TOPICS = ("/mavlink/from", "/mavlink_source")
FIELDS = ("len", "sysid", "compid", "msgid", "payload64", "framing_status")

_BAD_FRAME = (2, 3)  # its checksum or its signature
_ZEROS = bytes(255)


class MavlinkMessages:
    """Reads the frames as the tlog that they would have made."""

    def __init__(self, config: Config, start_ns: int) -> None:
        self.senders = Senders(config)
        self.misfits: set[int] = set()
        self._readers = payload_readers(wanted_fields(config))
        self._start_us = start_ns // 1000

    def take(self, messages: list[Message], decoders: Mapping[int, Decoder]) -> Iterator[Batch]:
        frames: list[Frame] = []
        picks = {number: _picker(decoder.columns or ()) for number, decoder in decoders.items()}
        for time_ns, topic, data in messages:
            try:
                length, system, component, number, words, status = picks[topic](decoders[topic].decode(data))
                if number in self._readers and status not in _BAD_FRAME:
                    name, unpack = self._readers[number]
                    fields = unpack(words.tobytes()[:length] + _ZEROS, 0)
                    frames.append((time_ns, (system & 0xFF) << 8 | component & 0xFF, name, fields))
            except (AttributeError, IndexError, TypeError, ValueError):
                self.misfits.add(topic)
        return self.senders.take(frames, lambda time_ns: (time_ns // 1000 - self._start_us) * 1e-6)


def _picker(columns: tuple[str, ...]) -> "itemgetter[tuple[int, ...]]":
    """A field that an old mavros lacks reads as the payload, which equals no number."""
    payload = columns.index("payload64") if "payload64" in columns else len(columns)
    return itemgetter(*(columns.index(name) if name in columns else payload for name in FIELDS))
