"""A progress line for long work. It shows on a terminal only, and leaves nothing behind."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_S = 0.5
_REDRAW_S = 0.1
_BAR_WIDTH = 20
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction done. Work that ends within half a second shows nothing."""
    terminal = sys.stderr if sys.stderr.isatty() else None
    label = "".join(letter if letter.isprintable() else "?" for letter in label)
    due = time.monotonic() + _QUIET_S
    drawn = False

    def report(fraction: float) -> None:
        nonlocal due, drawn
        if terminal is None or time.monotonic() < due:
            return
        due, drawn = time.monotonic() + _REDRAW_S, True
        fraction = min(max(fraction, 0.0), 1.0)
        bar = f" [{'#' * round(fraction * _BAR_WIDTH):<{_BAR_WIDTH}}] {fraction:4.0%}"
        room = max(shutil.get_terminal_size().columns - len(bar) - 1, 1)
        print(_CLEAR_LINE + label[-room:] + bar, end="", file=terminal, flush=True)

    try:
        yield report
    finally:
        if drawn:
            print(_CLEAR_LINE, end="", file=terminal, flush=True)
