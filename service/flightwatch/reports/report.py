"""`replay --report`: the flights as data, inside a page that draws them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from flightwatch import __version__
from flightwatch.archive import FileResult
from flightwatch.errors import FlightwatchError
from flightwatch.http.documents import alert_detail, shortened, to_json
from flightwatch.replay import Replay
from flightwatch.reports import html
from flightwatch.reports.verdict import NO_TELEMETRY, State, of_replay

_WORST_FIRST = (*get_args(State)[:2], "unreadable", *get_args(State)[2:])


def check_destination(path: Path) -> None:
    """Before the work, not after it. `--report *.tlog` must not write over the first log."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise FlightwatchError(f"the report's name must end in .html, and {path} does not")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FlightwatchError(f"cannot write {path}: {path.parent} is not a writable folder")


def write_report(path: Path, outcomes: Sequence[FileResult]) -> None:
    flights = sorted((flight for outcome in outcomes for flight in _flights(outcome)), key=_rank)
    page = html.document("report.js", to_json({"version": __version__, "flights": flights}))
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise FlightwatchError(f"cannot write {path}: {error.strerror}") from error


def _flights(outcome: FileResult) -> list[dict[str, Any]]:
    if outcome.replays:
        return [{"file": outcome.file, **_flight(result)} for result in outcome.replays]
    verdict = {"state": "unreadable", "summary": outcome.error} if outcome.error else vars(NO_TELEMETRY)
    return [{"file": outcome.file, **verdict, "alerts": []}]


def _flight(result: Replay) -> dict[str, Any]:
    history, nan = result.history, float("nan")
    timeline = sorted(history.timeline, key=lambda moment: moment.time_s)
    return {
        **vars(of_replay(result)),
        "vehicle": result.vehicle,
        "airframe": result.status.airframe,
        "firmware": result.status.firmware,
        "airborne_s": history.airborne_s,
        "flights": history.flights,
        "times_s": [round(moment.time_s, 1) for moment in timeline],
        "height_m": shortened(
            [nan if moment.height_m is None else moment.height_m for moment in timeline], 4
        ),
        "modes": [
            (round(moment.time_s, 1), moment.mode)
            for index, moment in enumerate(timeline)
            if index == 0 or moment.mode != timeline[index - 1].mode
        ],
        "scores": {
            name: shortened([moment.scores.get(name, nan) for moment in timeline], 3)
            for name in history.coverage
        },
        "coverage": history.coverage,
        "watched_s": history.watched_s,
        "autopilot_warnings": history.autopilot_warnings,
        "alerts": [alert_detail(alert, result.evidence.get(alert.id)) for alert in result.alerts],
    }


def _rank(flight: dict[str, Any]) -> tuple[int, float]:
    peak = max((alert.score for alert in flight["alerts"] if alert.is_alarm), default=0.0)
    return _WORST_FIRST.index(flight["state"]), -peak
