"""The figures of a labelled set of recordings, as data and as a table."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import FlightScore, score, summarize
from flightwatch.replay import Replay
from flightwatch.reports.table import printable
from flightwatch.telemetry.streams import SUBSYSTEMS


@dataclass(frozen=True)
class Scored:
    score: FlightScore
    airborne_s: float
    watched_s: dict[str, float]


def score_replays(label: Label, replays: Sequence[Replay]) -> Scored:
    """A recording of several vehicles is scored as one."""
    airborne_s = sum(result.history.airborne_s for result in replays)
    watched_s = {
        name: float(sum(result.history.watched_s[name] for result in replays))
        for name in SUBSYSTEMS
        if name != "link"
    }
    alerts = [alert for result in replays for alert in result.alerts]
    flights = [flight for result in replays for flight in result.history.flights]
    return Scored(score(label, alerts, flights), airborne_s, dict(watched_s.items()))


def build_report(scored: Sequence[Scored]) -> dict[str, Any]:
    scores = [each.score for each in scored]
    by_fault = defaultdict(list)
    for flight in scores:
        by_fault[flight.label.fault].append(flight)
    return {
        "overall": asdict(summarize(scores)),
        "by_fault": {fault: asdict(summarize(own)) for fault, own in sorted(by_fault.items())},
        "autopilot": _beside_autopilot(scores),
        "airborne_s": sum(each.airborne_s for each in scored),
        "watched_s": {
            name: sum(each.watched_s[name] for each in scored)
            for name in (scored[0].watched_s if scored else ())
        },
        "recordings": [_recording(flight) for flight in scores],
    }


def report_text(report: dict[str, Any]) -> str:
    rows = [("fault", "found", "named", "median delay", "mean delay", "false alarms", "an hour")]
    rows += [
        _row(fault, figures)
        for fault, figures in (*report["by_fault"].items(), ("overall", report["overall"]))
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    lines += ["", f"Healthy time in the air: {report['overall']['healthy_hours']:.2f} h"]
    if (autopilot := report["autopilot"]) and autopilot["both"]:
        lines.append(
            f"The autopilot complained of {autopilot['found']}. Of the {autopilot['both']} that both found, "
            f"its median delay was {autopilot['its_median_delay_s']:.2f} s "
            f"and ours {autopilot['our_median_delay_s']:.2f} s"
        )
    if airborne_s := report["airborne_s"]:
        shares = ", ".join(
            f"{name} {seconds / airborne_s:.0%}" for name, seconds in report["watched_s"].items()
        )
        lines.append(f"Watched, of {airborne_s / 3600:.2f} h airborne: {shares}")
    else:
        lines.append("Nothing was watched: no recording shows a flight")
    for recording in report["recordings"]:
        if recording["found"] is False:
            lines.append(f"Missed: {recording['file']} ({recording['fault']})")
        for alarm in recording["false_alarms"]:
            lines.append(f"False alarm: {recording['file']} at {alarm['raised_s']:.1f} s: {alarm['message']}")
    return "\n".join(map(printable, lines))


def _beside_autopilot(scores: Sequence[FlightScore]) -> dict[str, Any] | None:
    its = [(flight.label.autopilot_delay_s, flight.delay_s) for flight in scores]
    found = [(theirs, ours) for theirs, ours in its if theirs is not None]
    both = [(theirs, ours) for theirs, ours in found if ours is not None]
    if not found:
        return None
    return {
        "found": len(found),
        "both": len(both),
        "its_median_delay_s": round(statistics.median(theirs for theirs, _ in both), 3) if both else None,
        "our_median_delay_s": round(statistics.median(ours for _, ours in both), 3) if both else None,
    }


def _recording(flight: FlightScore) -> dict[str, Any]:
    label = flight.label
    return {
        "file": label.columns["file"],
        "group": label.group,
        "fault": label.fault,
        "found": flight.finder is not None if label.is_faulty else None,
        "named": flight.is_named if flight.finder and label.subsystems else None,
        "delay_s": flight.delay_s,
        "alert": flight.finder and flight.finder.to_json(),
        "false_alarms": [alarm.to_json() for alarm in flight.false_alarms],
    }


def _row(fault: str, figures: dict[str, Any]) -> tuple[str, str, str, str, str, str, str]:
    def number(name: str, unit: str = "") -> str:
        return "-" if figures[name] is None else f"{figures[name]:.2f}{unit}"

    return (
        fault,
        f"{figures['found']}/{figures['faults']}" if figures["faults"] else "-",
        f"{figures['named']}/{figures['nameable']}" if figures["nameable"] else "-",
        number("median_delay_s", " s"),
        number("mean_delay_s", " s"),
        str(figures["false_alarms"]),
        number("false_alarms_an_hour"),
    )
