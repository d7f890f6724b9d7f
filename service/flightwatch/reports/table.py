"""Alerts and verdicts as lines for a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from flightwatch.alerts.alert import Alert
from flightwatch.reports.verdict import NO_TELEMETRY, State, Verdict, is_covered, of_replay

if TYPE_CHECKING:
    from flightwatch.archive import FileResult
    from flightwatch.replay import Replay

SHOWN_CHANNELS = 4
_COLOURS = {"info": None, "warning": "yellow", "critical": "red", "not_watching": "cyan", "healthy": "green"}
_WORDS: dict[State, str] = {
    "critical": "critical",
    "warning": "warning",
    "not_watching": "not watched",
    "healthy": "healthy",
}
_ROW = "{:>8} {:>8} {:>8}  {}  {:<10}  {:<12} {:>5}  {}"
_HEADER = _ROW.format("onset", "raised", "ended", "severity", "subsystem", "kind", "score", "message")


def printable(text: str) -> str:
    """Text from a log or a file name, with nothing left in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def alert_table(alerts: Iterable[Alert]) -> str:
    """Print it with `click.echo`, which drops the colours when the output is not a terminal."""
    return "\n".join([click.style(_HEADER, dim=True), *map(alert_row, alerts)])


def alert_row(alert: Alert) -> str:
    times = (alert.onset_s, alert.raised_s, alert.ended_s)
    row = _ROW.format(
        *("-" if time_s is None else f"{time_s:.1f} s" for time_s in times),
        click.style(f"{alert.severity:<8}", fg=_COLOURS[alert.severity], bold=alert.is_alarm),
        alert.subsystem,
        printable(alert.kind),
        f"{alert.score:.1f}",
        printable(alert.message),
    )
    if not alert.channels:
        return row
    channels = printable(", ".join(alert.channels[:SHOWN_CHANNELS]))
    return f"{row}\n{' ' * _HEADER.index('message')}{click.style(channels, dim=True)}"


def recording_text(file: str, replays: Sequence["Replay"]) -> str:
    """For each vehicle: what it is, its alerts, what was not watched, and the verdict."""
    name = click.style(printable(file), bold=True)
    if not replays:
        return f"{name}\n{_verdict_line(NO_TELEMETRY)}"
    return "\n".join(f"{name}: " + "\n".join(_vehicle_lines(result)) for result in replays)


def archive_text(outcomes: Sequence["FileResult"]) -> str:
    """How many files there are of each verdict. A file counts as its worst vehicle."""
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        states = [of_replay(result).state for result in outcome.replays] or [NO_TELEMETRY.state]
        counts["unreadable" if outcome.error else _WORDS[min(states, key=list(_WORDS).index)]] += 1
    parts = [f"{counts[word]} {word}" for word in (*_WORDS.values(), "unreadable") if counts[word]]
    return f"{len(outcomes)} recordings: {', '.join(parts)}"


def _vehicle_lines(result: "Replay") -> list[str]:
    status, history, verdict = result.status, result.history, of_replay(result)
    facts = [result.vehicle, "" if status.airframe == "unknown" else status.airframe, status.firmware]
    lines = [printable(", ".join([*filter(None, facts), f"{history.airborne_s:.0f} s airborne"]))]
    if result.alerts:
        lines.append(alert_table(result.alerts))
    gaps = [name for name, watch in history.coverage.items() if watch.applies and not is_covered(watch)]
    if gaps:
        lines.append(f"Not watched: {', '.join(gaps)}. `flightwatch inspect` says what to log.")
    return [*lines, _verdict_line(verdict)]


def _verdict_line(verdict: Verdict) -> str:
    word = click.style(_WORDS[verdict.state].upper(), fg=_COLOURS[verdict.state], bold=True)
    return f"{word}  {printable(verdict.summary)}"
