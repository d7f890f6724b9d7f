"""The report of a recording, made by `flightwatch replay` in a process that cannot hold up detection."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

from starlette.responses import FileResponse, JSONResponse, Response
from starlette.types import Receive, Scope, Send

from flightwatch.http.state import ServiceState

MEMORY_MB = 260
"""With the service's own, this stays under the systemd unit's limit."""


class ReportMaker:
    """Makes one report at a time."""

    def __init__(self, service: ServiceState) -> None:
        self.is_busy = False
        self._service = service
        self._child: asyncio.subprocess.Process | None = None

    async def make(self, recording: Path, report: Path) -> str | None:
        """Returns why there is no report, if there is none."""
        confined = ["/bin/sh", "-c", f'ulimit -d {MEMORY_MB * 1000}; exec nice -n 19 "$@"', "sh"]
        replay = [sys.executable, "-m", "flightwatch", "replay", *self._service.replay_options]
        self.is_busy = True
        try:
            self._child = await asyncio.create_subprocess_exec(
                *confined, *replay, "--report", report, "--", recording,
                stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE,
            )  # fmt: skip
            _, errors = await self._child.communicate()
        except OSError as error:
            return error.strerror
        finally:
            self.is_busy = False
        if self._child.returncode == 0:
            return None
        said = errors.decode(errors="replace").partition("\n")[0]
        if said.startswith("flightwatch: ") and "MemoryError" not in said:
            return said.removeprefix("flightwatch: ")
        return f"it may need more than {MEMORY_MB} MB; download it, and use `flightwatch replay --report`"

    def stop(self) -> None:
        if self._child:
            with suppress(ProcessLookupError):
                self._child.kill()


class RecordingReport(Response):
    media_type = "text/html"

    def __init__(self, maker: ReportMaker, recording: Path, status_code: int = 200) -> None:
        super().__init__(status_code=status_code)
        self._maker, self._recording = maker, recording

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: Response
        with TemporaryDirectory(prefix="flightwatch-") as folder:
            report = Path(folder) / "report.html"
            if self._maker.is_busy:
                again = {"retry-after": "5", "refresh": "5"}
                answer = JSONResponse({"detail": "Another report is being made; try again soon"}, 429, again)
            elif cause := await self._maker.make(self._recording, report):
                answer = JSONResponse({"detail": f"No report could be made: {cause}"}, 409)
            else:
                answer = FileResponse(report, media_type=self.media_type)
            await answer({**scope, "headers": []}, receive, send)  # a range of one report is not of the next
