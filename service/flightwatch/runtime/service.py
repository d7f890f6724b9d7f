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

_STALL_S = 5

log = logging.getLogger("flightwatch")


def default_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()) / "flightwatch"


@contextmanager
def open_state(folder: Path, model: Path | None) -> Iterator[tuple[ServiceState, Bundle]]:
    """Neither a bad custom bundle nor a state folder that we cannot have keeps detection from starting."""
    problems = {}
    try:
        bundle = load_bundle(model)
    except BundleError as error:
        if model is None:
            raise
        bundle, problems["bundle"] = load_bundle(None), f"USING THE DEFAULT MODEL: {error}"
    with ExitStack() as stack:
        ours = _claim(folder, stack)
        if not ours:
            problems["state"] = (
                f"Nothing is stored: another flightwatch has {folder}; give this one its own --state"
            )
        state = stack.enter_context(ServiceState(folder if ours else None, bundle.name))
        for name, text in problems.items():
            state.set_problem(name, text)
        yield state, bundle


def _claim(folder: Path, stack: ExitStack) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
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
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda received, frame: signals.append(received))
    signal.signal(signal.SIGALRM, lambda received, frame: runner.report_stall())
    # Every datagram that we read lets a busy HTTP thread take the interpreter for this long.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(3000, 1, 1)  # each HTTP connection leaves cycles behind, which must not pile up
    gc.collect()
    gc.freeze()  # a full collection of all that was imported would stall scoring for 50 ms
    watchdog = Watchdog()
    try:
        while not signals:
            signal.alarm(_STALL_S)
            runner.step()
            watchdog.feed(time.monotonic())
    except EngineDiedError:
        return 1
    finally:
        signal.alarm(0)
        runner.finish()
    return 0
