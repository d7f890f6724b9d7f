"""Options of the commands that serve HTTP. They match the parameters of `outputs.server.serve`."""

from collections.abc import Callable
from typing import Any

import click

from flightwatch.cli.options import GivenPath

DEFAULT_LISTEN = "127.0.0.1:8787"


def _host_and_port(context: click.Context, option: click.Parameter, text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise click.BadParameter(f"{text!r} is not HOST:PORT, such as {DEFAULT_LISTEN}")
    return host.strip("[]"), int(port)


_listen_option = click.option(
    "--listen",
    default=DEFAULT_LISTEN,
    show_default=True,
    callback=_host_and_port,
    metavar="HOST:PORT",
    help="Where to serve the page and the API. Any address but loopback needs a token.",
)
_token_file_option = click.option(
    "--token-file",
    type=GivenPath(),
    metavar="FILE",
    help="A file with the access token, in place of one made at first start.",
)
_open_option = click.option(
    "--open", "open_access", is_flag=True, help="Let anyone who can reach the address read, with no token."
)


def serving_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return _listen_option(_token_file_option(_open_option(command)))
