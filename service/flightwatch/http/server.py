"""Serve the state over HTTP from a thread that sleeps until a request or an alert comes."""

import asyncio
import ipaddress
import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast
from urllib.parse import quote

import click
import uvicorn

from flightwatch.errors import FlightwatchError
from flightwatch.http.access import AuthMiddleware, own_token, read_token
from flightwatch.http.api import create_api
from flightwatch.http.connections import MAX_CONNECTIONS, ConnectionLimits, tune
from flightwatch.http.recording_report import ReportMaker
from flightwatch.http.state import ServiceState
from flightwatch.http.stream import AlertStreams


@contextmanager
def serve(
    service: ServiceState, listen: tuple[str, int], token_file: Path | None = None, open_access: bool = False
) -> Iterator[str]:
    """Yields the page's address, and says on standard error where that is."""
    if token_file and open_access:
        raise FlightwatchError("--open and --token-file contradict each other: give one of them")
    token = read_token(token_file) if token_file else None
    with _bind(*listen) as listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if not (token or open_access or bound.is_loopback):
            token, token_file = own_token(service)
        host = socket.gethostname() if bound.is_unspecified else listen[0]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

        streams, reports = AlertStreams(service.alerts), ReportMaker(service)
        api = create_api(service, streams, reports, token)
        limits = ConnectionLimits(AuthMiddleware(api, token, local_only=not (token or open_access)), service)
        stop_signal, stop_switch = socket.socketpair()
        serving = _serve_until(stop_signal, listener, limits, streams.end, reports.stop)
        thread = threading.Thread(target=asyncio.run, args=(serving,), name="http", daemon=True)
        thread.start()
        try:
            click.echo(_greeting(url, token, token_file), err=True)
            yield url
        finally:
            stop_switch.close()
            thread.join(timeout=3)


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=MAX_CONNECTIONS)
    except socket.gaierror as error:
        raise FlightwatchError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    except UnicodeError as error:
        raise FlightwatchError(f"cannot listen on {host}:{port}: that is not a host name") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise FlightwatchError(
            f"cannot listen on {host}:{port}: {cause}; choose another with --listen"
        ) from error
    tune(listener)
    return listener


def _greeting(url: str, token: str | None, token_file: Path | None) -> str:
    if token is None:
        return f"Serving on {url}/"
    if sys.stderr.isatty():
        return f"Serving on {url}/?token={quote(token, safe='')}"
    if token_file is None:
        return f"Serving on {url}/ with a token that only a terminal is shown: use --token-file or --open"
    return f"Serving on {url}/ to those who hold the token in {token_file}"


async def _serve_until(
    stop_signal: socket.socket,
    listener: socket.socket,
    limits: ConnectionLimits,
    *endings: Callable[[], None],
) -> None:
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # a client's mistakes are not news
    config = uvicorn.Config(
        limits,
        http=cast(type[asyncio.Protocol], limits.protocol),
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        access_log=False,  # a link's token would be in it
        proxy_headers=False,
        backlog=MAX_CONNECTIONS,
        timeout_keep_alive=30,
    )
    config.load()
    # Started and stopped by hand, since `Server.serve` wakes ten times a second.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    with stop_signal:
        stop_signal.setblocking(False)
        await asyncio.get_running_loop().sock_recv(stop_signal, 1)
    for end in endings:
        end()
    await asyncio.sleep(0.05)  # for the last alerts to leave
    limits.abort_all()
    await server.shutdown([listener])
