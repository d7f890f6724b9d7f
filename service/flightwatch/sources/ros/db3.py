"""A ROS 2 bag's SQLite file."""

import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress
from flightwatch.sources.layout import text_of
from flightwatch.sources.ros.storage import Message, Storage, Topic

_ROWS_AT_ONCE = 1024


def torn_bytes(head: bytes, size: int) -> int:
    """How much there is of a last page that was cut. SQLite would read the rest of it as zeros."""
    page = int.from_bytes(head[16:18], "big")
    return size % (page if page >= 512 else 1 << 16)


def connect(path: Path) -> sqlite3.Connection:
    """Writes nothing beside the bag, unless a power cut left its newest messages in a journal."""
    journal = path.with_name(path.name + "-wal")
    mode = "mode=ro" if journal.is_file() and journal.stat().st_size else "immutable=1"
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False)
    database.text_factory = text_of
    return database


class Db3(Storage):
    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__()
        self._database = database
        try:
            database.execute(
                "PRAGMA writable_schema = ON"
            )  # lets SQLite read a file that is shorter than it says
            definitions = {}
            if database.execute("PRAGMA table_info(message_definitions)").fetchall():
                query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                definitions = dict(database.execute(query))
            for number, name, kind in database.execute("SELECT id, name, type FROM topics"):
                self.topics[number] = Topic(
                    text_of(name), text_of(kind), text_of(definitions.get(kind) or "")
                )
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise SourceError(f"its list of topics is cut or damaged ({error})") from error
        self._order, self._end_ns = "timestamp", 0
        try:
            query = "SELECT (SELECT min(timestamp) FROM messages), (SELECT max(timestamp) FROM messages)"
            self.start_ns, self._end_ns = (int(time or 0) for time in database.execute(query).fetchone())
        except (sqlite3.Error, ValueError):
            # The index by time lies all over the file. The rows themselves are in the order of recording.
            self._order, self.is_damaged = "id", True
            self.start_ns = next(self.messages(self.topics, lambda _: None), (0,))[0]

    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[Message]:
        query = f"""SELECT timestamp, topic_id, data FROM messages
            WHERE topic_id IN ({", ".join("?" * len(wanted))}) AND typeof(timestamp) = 'integer'
            AND typeof(data) = 'blob' ORDER BY {self._order}"""
        try:
            for count, message in enumerate(self._database.execute(query, list(wanted))):
                yield message
                if count % _ROWS_AT_ONCE == 0 and self._end_ns > self.start_ns:
                    progress((message[0] - self.start_ns) / (self._end_ns - self.start_ns))
        except (sqlite3.Error, UnicodeDecodeError):
            self.is_damaged = True
