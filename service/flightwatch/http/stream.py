"""Changes of alerts as server-sent events. A client is only a position in the feed, so none has a queue."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.responses import JSONResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from flightwatch.http.alert_feed import AlertFeed, Change

MAX_STREAMS = 64
KEEP_ALIVE_S = 15.0


class AlertStreams:
    def __init__(self, feed: AlertFeed) -> None:
        self.clients = 0
        self._feed = feed
        self._sleepers: set[asyncio.Event] = set()
        self._ended = False

    def end(self) -> None:
        self._ended = True
        self._wake()

    async def events(self, after: int | None) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        self._feed.on_change = lambda: self._wake_from_thread(loop)
        position = self._feed.revision if after is None else after
        # An id at once, so that a client which loses the link before any alert can resume too.
        yield "retry: 1000\n" + (f"id: {position}\n\n" if after is None else "\n")
        while True:
            changes = self._feed.recent_changes(position)
            if changes is None:
                changes, position = await asyncio.to_thread(self._feed.catch_up, position)
                yield "".join(map(_event, changes))
            elif changes:
                position = changes[-1].entry.revision
                yield "".join(map(_event, changes))
            elif self._ended:
                return
            else:
                await self._sleep()
                if position == self._feed.revision:
                    yield ": keep-alive\n\n"

    async def _sleep(self) -> None:
        woken = asyncio.Event()
        self._sleepers.add(woken)
        timer = asyncio.get_running_loop().call_later(KEEP_ALIVE_S, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()
            self._sleepers.discard(woken)

    def _wake(self) -> None:
        for sleeper in self._sleepers:
            sleeper.set()

    def _wake_from_thread(self, loop: asyncio.AbstractEventLoop) -> None:
        if self.clients:
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(self._wake)


class EventStream(StreamingResponse):
    """One client's stream, which holds one of the places for as long as it lasts."""

    media_type = "text/event-stream"

    def __init__(self, streams: AlertStreams, after: int | None, status_code: int = 200) -> None:
        super().__init__(streams.events(after), status_code, {"cache-control": "no-store"})
        self._streams = streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._streams.clients >= MAX_STREAMS:
            detail = f"At most {MAX_STREAMS} clients may stream at once"
            await JSONResponse({"detail": detail}, 429, {"retry-after": "5"})(scope, receive, send)
            return
        self._streams.clients += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._streams.clients -= 1


def _event(change: Change) -> str:
    return f"id: {change.entry.revision}\nevent: {change.name}\ndata: {change.entry.alert_json}\n\n"
