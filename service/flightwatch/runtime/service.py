"""Keep a runner going as a process: its state folder, its log, and its signals."""

import fcntl
import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from queue import SimpleQueue

import click

from flightwatch.alerts.alert import AlertEvent
from flightwatch.errors import BundleError
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import Bundle, load_bundle
from flightwatch.reports.table import alert_row
from flightwatch.runtime.runner import EngineDiedError, Runner
from flightwatch.runtime.systemd import Watchdog

log = logging.getLogger("flightwatch")


def default_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()) / "flightwatch"


@contextmanager
def open_board(state: Path, model: Path | None) -> Iterator[tuple[ServiceState, Bundle]]:
    """Neither a bad custom bundle nor a state folder that we cannot have keeps detection from starting."""
    problems = {}
    try:
        bundle = load_bundle(model)
    except BundleError as error:
        if model is None:
            raise
        bundle, problems["bundle"] = load_bundle(None), f"USING THE DEFAULT MODEL: {error}"
    with ExitStack() as stack:
        ours = _claim(state, stack)
        if not ours:
            problems["state"] = (
                f"Nothing is stored: another flightwatch has {state}; give this one its own --state"
            )
        board = stack.enter_context(ServiceState(state if ours else None, bundle.name))
        for name, text in problems.items():
            board.set_problem(name, text)
        yield board, bundle


def _claim(state: Path, stack: ExitStack) -> bool:
    try:
        state.mkdir(parents=True, exist_ok=True)
        folder = os.open(state, os.O_RDONLY)
        stack.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # the store and the recorder report any other trouble, and keep trying
        return not isinstance(error, BlockingIOError)
    return True


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """From a thread, so that a pipe that nobody reads blocks nothing. rospy would replace a root handler."""
    lines: SimpleQueue[logging.LogRecord] = SimpleQueue()
    listener = QueueListener(lines, logging.StreamHandler())
    log.handlers, log.propagate = [QueueHandler(lines)], False
    log.setLevel(logging.INFO)
    listener.start()
    try:
        yield
    finally:
        listener.stop()


def log_events(events: list[AlertEvent]) -> None:
    for event in events:
        if event.change == "opened" or (event.change == "closed" and event.alert.severity != "info"):
            row = alert_row(event.alert)
            log.info("%s", row if sys.stderr.isatty() else click.unstyle(row))


def run_until_stopped(runner: Runner) -> int:
    """Returns the exit status."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, frame: signals.append(received))
    # Every datagram that we read lets a busy HTTP thread take the interpreter for this long.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(3000, 1, 1)  # each HTTP connection leaves cycles behind, which must not pile up
    gc.collect()
    gc.freeze()  # a full collection of all that was imported would stall scoring for 50 ms
    watchdog = Watchdog()
    try:
        while not signals:
            runner.step()
            watchdog.feed(time.monotonic())
    except EngineDiedError:
        return 1
    finally:
        runner.finish()
    return 0
