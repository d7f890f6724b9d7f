"""Options of the commands that take a SOURCE."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flightwatch.cli.options import GivenPath, NumberRange

if TYPE_CHECKING:
    from flightwatch.runtime.mavlink.policy import LinkOptions

SOURCES = """\b
SOURCE is one of
  /dev/ttyX[,BAUD]    a serial or USB port; 115200 baud unless given
  udpin:HOST:PORT     listen for UDP
  udpout:HOST:PORT    send to a UDP server, and read its answers
  tcp:HOST:PORT       connect to a TCP server
  ros1, ros2          a ROS graph; ros2:NAME picks one of several vehicles
  a recording         played at its own pace"""

_OPTIONS = (
    click.option("--passive", is_flag=True, help="Send nothing at all: no heartbeat, rate request or text."),
    click.option(
        "--system-id", type=click.IntRange(1, 255), metavar="ID", help="The autopilot to watch, of several."
    ),
    click.option(
        "--budget",
        type=NumberRange(0, 10_000),
        metavar="KB/S",
        help="How much telemetry we may ask for; 12 allows full rates."
        "  [default: 1.5, or all that a direct serial link of 115200 baud or more can carry]",
    ),
    click.option(
        "--signing-key",
        type=GivenPath(),
        metavar="FILE",
        help="Sign what we send with the passphrase or the 64 hex digits in this file.",
    ),
)


def link_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_link_options(
    passive: bool, system_id: int | None, budget: float | None, signing_key: Path | None
) -> "LinkOptions":
    from flightwatch.runtime.mavlink.policy import LinkOptions
    from flightwatch.runtime.mavlink.signing import read_key

    key = read_key(signing_key) if signing_key else None
    return LinkOptions(passive, system_id, None if budget is None else budget * 1000, key)
