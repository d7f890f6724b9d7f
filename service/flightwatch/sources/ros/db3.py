"""A ROS 2 bag's SQLite file."""

import itertools
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from flightwatch.errors import SourceError
from flightwatch.sources.files import Progress
from flightwatch.sources.layout import text_of
from flightwatch.sources.ros.storage import MESSAGES_AT_ONCE, Message, Storage, Topic

_JOURNAL_MARK_AT = 18


def torn_bytes(head: bytes, size: int) -> int:
    """How much there is of a last page that was cut. SQLite would read the rest of it as zeros."""
    page = int.from_bytes(head[16:18], "big")
    return size % (page if page >= 512 else 1 << 16)


def mend_copy(copy: BinaryIO) -> None:
    """Drops a torn last page, and the header's mark that would send SQLite looking for a journal."""
    head, size = copy.read(32), copy.seek(0, 2)
    copy.seek(_JOURNAL_MARK_AT)
    copy.write(b"\1\1")
    copy.truncate(size - torn_bytes(head, size))
    copy.flush()


def connect(path: Path, *, is_copy: bool = False) -> sqlite3.Connection:
    """Writes nothing beside the bag, unless a power cut left its newest messages in a journal.

    A copy is still empty, and SQLite would take an immutable file's size at once.
    """
    journal = path.with_name(path.name + "-wal")
    mode = "mode=ro" if journal.is_file() and journal.stat().st_size else "immutable=1"
    mode = "mode=ro&nolock=1" if is_copy else mode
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
            if database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone():
                raise SourceError("it is a database with views, which no ROS bag has")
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
            self.start_ns = next(self.messages(self.topics, lambda _: None), [(0,)])[0][0]

    def messages(self, wanted: Collection[int], progress: Progress) -> Iterator[list[Message]]:
        query = f"""SELECT timestamp, topic_id, data FROM messages
            WHERE topic_id IN ({", ".join("?" * len(wanted))}) AND typeof(timestamp) = 'integer'
            AND typeof(data) = 'blob' ORDER BY {self._order}"""
        rows: list[Message] = []
        try:
            cursor = self._database.execute(query, list(wanted))
            while True:
                rows.extend(itertools.islice(cursor, MESSAGES_AT_ONCE))  # it keeps the rows before an error
                if not rows:
                    return
                yield rows
                if self._end_ns > self.start_ns:
                    progress((rows[-1][0] - self.start_ns) / (self._end_ns - self.start_ns))
                rows = []
        except (sqlite3.Error, UnicodeDecodeError):
            self.is_damaged = True
        if rows:
            yield rows
