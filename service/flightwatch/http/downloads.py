"""The recordings in the state folder, as things to list and download."""

import os
import stat
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from starlette.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from flightwatch.http.documents import Recording


def recording_files(folder: Path | None) -> dict[str, os.stat_result]:
    """Plain files only, so that no name and no link leads out of the folder."""
    found = {}
    with suppress(OSError):
        for path in sorted(folder.iterdir()) if folder else ():
            with suppress(FileNotFoundError):  # evicted just now
                facts = path.lstat()
                if stat.S_ISREG(facts.st_mode) and path.name.isprintable() and not path.name.startswith("."):
                    found[path.name] = facts
    return found


def describe(name: str, facts: os.stat_result) -> Recording:
    modified = datetime.fromtimestamp(facts.st_mtime, timezone.utc)
    return Recording(name, facts.st_size, modified.strftime("%Y-%m-%dT%H:%M:%SZ"))


class Download(FileResponse):
    """A recording may still be growing. This sends as much of it as was there when it was asked for."""

    media_type = "application/octet-stream"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        left = 0

        async def send_promised(message: Message) -> None:
            nonlocal left
            if message["type"] == "http.response.start":
                left = int(dict(message["headers"])[b"content-length"])
            else:
                message["body"] = message["body"][:left]
                left -= len(message["body"])
            await send(message)

        await super().__call__(scope, receive, send_promised)
