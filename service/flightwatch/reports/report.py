"""`replay --report`: the flights as data, inside a page that draws them."""

import math
import os
import re
import tempfile
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from flightwatch.archive import FileResult
from flightwatch.config import Config
from flightwatch.errors import FlightwatchError
from flightwatch.replay import Replay
from flightwatch.reports import html
from flightwatch.reports.evidence import alert_detail
from flightwatch.reports.story import story
from flightwatch.reports.traces import FlightPlots
from flightwatch.reports.verdict import NO_TELEMETRY, leading_alarm, of_replay, shortfalls
from flightwatch.reports.wording import folded

LARGE_ARCHIVE = 50
"""In a report of more recordings, a flight with no alarm is plotted from every tenth sample."""

_UNNAMED = re.compile(r"mav\d+|ros|csv")


class ReportWriter:
    """Each flight goes to the disk as it comes, so memory does not grow with the archive."""

    def __init__(self, path: Path, config: Config, recordings: int) -> None:
        self.is_saved = False
        self._path, self._config = path, config
        self._stride = 10 if recordings > LARGE_ARCHIVE else 1
        self._flights = tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent)  # noqa: SIM115

    def add(self, result: FileResult) -> None:
        if not result.replays:
            cause = (result.error or "").removeprefix(f"{result.file}: ")
            verdict = {"state": "unreadable", "summary": cause} if result.error else vars(NO_TELEMETRY)
            self._write({"file": result.file, **verdict}, None)
        for replay in result.replays:
            stride = 1 if leading_alarm(replay.alerts) else self._stride
            self._write(_row(result.file, replay, self._config), _details(replay, stride))

    def save(self, skipped: Sequence[tuple[str, str]] = ()) -> None:
        """`skipped` has each file that was not taken for a recording, and why."""
        self._flights.seek(0)
        about = {
            "skipped": skipped,
            "muted": sorted(self._config.muted),
            "sensitivity": dict(self._config.sensitivity),
        }
        html.save(self._path, "report", about, self._flights)
        self.is_saved = True

    def close(self) -> None:
        self._flights.close()

    def _write(self, row: dict[str, Any], details: dict[str, Any] | None) -> None:
        try:
            self._flights.write(html.data_element("row", row) + html.data_element("details", details))
            self._flights.flush()
        except OSError as error:
            raise FlightwatchError(f"cannot write {self._path}: {error.strerror}") from error


def _row(file: str, result: Replay, config: Config) -> dict[str, Any]:
    """What the table of flights shows. The time, the finding and the peak are of one alarm."""
    history, alarm = result.history, leading_alarm(result.alerts)
    return {
        "file": file,
        **vars(of_replay(result, config)),
        "vehicle": _vehicle_name(file, result),
        "airframe": result.status.airframe,
        "firmware": result.status.firmware,
        "started_utc": history.started_utc,
        "modified_utc": _modified_utc(Path(file)),
        "flight_s": history.flight_s,
        "alarm_s": alarm and alarm.raised_s,
        "peak": alarm and alarm.score,
        "subsystem": alarm and alarm.subsystem,
        "unwatched": [each.subsystem for each in shortfalls(history)],
    }


def _details(result: Replay, stride: int) -> dict[str, Any]:
    history, plots = result.history, FlightPlots(result.history, stride)
    windows = result.status.windows_scored
    timeline = sorted(history.timeline, key=lambda moment: moment.time_s)
    return {
        "story": story(history, result.alerts),
        "flights": history.flights,
        "gaps": [(gap.start_s, gap.end_s) for gap in history.gaps],
        "modes": [
            (round(moment.time_s, 1), moment.mode)
            for index, moment in enumerate(timeline)
            if index == 0 or moment.mode != timeline[index - 1].mode
        ],
        "times_s": [round(moment.time_s, 1) for moment in timeline],
        "scores": {
            name: _rounded([moment.scores.get(name) if moment.airborne else None for moment in timeline])
            for name in history.coverage
        },
        "window_scores": _rounded(
            [moment.window_score if moment.airborne and windows else None for moment in timeline]
        ),
        "windows_scored": windows,
        "height": plots.height(),
        "panels": plots.panels(),
        "ground_track": plots.ground_track(),
        "coverage": history.coverage,
        "shortfalls": {each.subsystem: each for each in shortfalls(history)},
        "autopilot_events": history.autopilot_events,
        "autopilot_warnings": folded(history.autopilot_warnings),
        "alerts": [alert_detail(alert, result.evidence.get(alert.id)) for alert in result.alerts],
    }


def _rounded(scores: list[float | None]) -> list[float | None]:
    return [None if score is None or not math.isfinite(score) else round(score, 2) for score in scores]


def _vehicle_name(file: str, result: Replay) -> str:
    """Nearly every autopilot is mav1. The board's id tells them apart, and else the logs' folder."""
    if not _UNNAMED.fullmatch(result.vehicle):
        return result.vehicle
    if result.history.board_id:
        return " ".join(["board", *re.findall(".{1,8}", result.history.board_id)])
    folders = Path(os.path.abspath(file)).parts[1:-1]  # noqa: PTH100 (a link's own folder, with no "..")
    return f"{result.vehicle} in {'/'.join(folders[-2:])}"


def _modified_utc(path: Path) -> str | None:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, timezone.utc).isoformat(timespec="seconds")
    except (OSError, ValueError, OverflowError):  # such as a log inside a zip
        return None
