"""Alerts as lines for a terminal."""

from collections.abc import Iterable

import click

from flightwatch.alerts.alert import Alert

SHOWN_CHANNELS = 4
_COLOURS = {"info": None, "warning": "yellow", "critical": "red"}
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
