"""Alerts and verdicts as lines for a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config
from flightwatch.reports.verdict import NO_TELEMETRY, Shortfall, State, Verdict, of_replay, shortfalls
from flightwatch.reports.wording import sentence, size_text

if TYPE_CHECKING:
    from flightwatch.archive import FileResult
    from flightwatch.replay import Replay

SHOWN_CHANNELS = 4
_SHOWN_SKIPPED = 10
_COLOURS = {
    "info": None,
    "warning": "yellow",
    "critical": "red",
    "not_watching": "cyan",
    "partial": "cyan",
    "healthy": "green",
}
WORDS: dict[State, str] = {
    "critical": "critical",
    "warning": "warning",
    "not_watching": "not watched",
    "partial": "partly watched",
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
    details = (sentence(alert.action), size_text(alert), ", ".join(alert.channels[:SHOWN_CHANNELS]))
    if not any(details):
        return row
    line = printable(" | ".join(filter(None, details)))
    return f"{row}\n{' ' * _HEADER.index('message')}{click.style(line, dim=not alert.action)}"


def recording_text(file: str, replays: Sequence["Replay"], config: Config | None = None) -> str:
    """For each vehicle: what it is, its alerts, what was not watched, and the verdict."""
    name = click.style(printable(file), bold=True)
    if not replays:
        return f"{name}\n{_verdict_line(NO_TELEMETRY)}"
    return "\n".join(f"{name}: " + "\n".join(_vehicle_lines(result, config)) for result in replays)


def file_word(result: "FileResult") -> str:
    """A file counts as its worst vehicle."""
    states = [of_replay(each).state for each in result.replays] or [NO_TELEMETRY.state]
    return "unreadable" if result.error else WORDS[min(states, key=list(WORDS).index)]


def skipped_text(files: Sequence[str]) -> str:
    more = f" and {len(files) - _SHOWN_SKIPPED} more" * (len(files) > _SHOWN_SKIPPED)
    return printable(f"Skipped, as not recordings: {', '.join(files[:_SHOWN_SKIPPED])}{more}")


def archive_text(counts: Counter[str]) -> str:
    """`counts` has the number of files for each `file_word`."""
    parts = [f"{counts[word]} {word}" for word in (*WORDS.values(), "unreadable") if counts[word]]
    return f"{counts.total()} recordings: {', '.join(parts)}"


def _vehicle_lines(result: "Replay", config: Config | None) -> list[str]:
    status, history = result.status, result.history
    facts = [result.vehicle, "" if status.airframe == "unknown" else status.airframe, status.firmware]
    lines = [printable(", ".join([*filter(None, facts), f"{history.flight_s:.0f} s airborne"]))]
    if result.alerts:
        lines.append(alert_table(result.alerts))
    return [*lines, *_shortfall_lines(shortfalls(history)), _verdict_line(of_replay(result, config))]


def _shortfall_lines(found: Iterable[Shortfall]) -> list[str]:
    """Subsystems with the same story share a line."""
    alike = defaultdict(list)
    for each in found:
        remedy = each.watch.remedy or "`flightwatch inspect` says what to log" * bool(each.watch.lacking)
        alike[each.share > 0, each.watch.reason, remedy].append(each)
    lines = []
    for (was_watched, reason, remedy), own in alike.items():
        percents = sorted(int(100 * each.share) for each in own)
        span = " to ".join(map(str, dict.fromkeys((percents[0], percents[-1]))))
        extent = f"Watched for {span} % of the flight" if was_watched else "Not watched"
        parts = (f"{extent}: {', '.join(each.subsystem for each in own)}", reason, remedy)
        lines.append(printable(". ".join(map(sentence, filter(None, parts)))) + ".")
    return lines


def _verdict_line(verdict: Verdict) -> str:
    word = click.style(WORDS[verdict.state].upper(), fg=_COLOURS[verdict.state], bold=True)
    parts = filter(None, (verdict.summary, sentence(verdict.action), *verdict.notes))
    return f"{word}  {printable('. '.join(parts))}"
