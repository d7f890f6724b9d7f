"""The page and the reports: each one file, with its scripts and styles inside it."""

import base64
import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from flightwatch import __version__
from flightwatch.errors import FlightwatchError
from flightwatch.reports.evidence import to_json
from flightwatch.reports.wording import FAMILIAR_UNITS
from flightwatch.vehicle.health.vitals import VITALS

Page = Literal["live", "report", "health"]

_WEB = Path(__file__).parent / "web"
_STYLES = ("uplot/uPlot.min.css", "style.css")
_SHARED_SCRIPTS = ("uplot/uPlot.iife.min.js", "elements.js", "plot.js", "plots.js", "views.js")
_SCRIPTS: dict[Page, tuple[str, ...]] = {
    "live": ("evidence.js", "alerts.js", "recordings.js", "health.js", "live.js"),
    "report": ("evidence.js", "flight.js", "fleet.js", "report.js"),
    "health": ("health.js", "health_report.js"),
}


def document(page: Page) -> str:
    return "".join(_frame(page, {}))


def token_page(was_refused: bool) -> str:
    heading = "That token was refused" if was_refused else "This vehicle asks for its token"
    return _joined("token.html").format(style=_joined("style.css"), heading=heading)


def data_element(name: str, data: object) -> str:
    text = to_json(data).replace("<", r"\u003c")  # so that no name can end the element
    return f'<script type="application/json" class="{name}">{text}</script>\n'


def check_destination(path: Path) -> None:
    """Before the work, not after it. `--report *.tlog` must not write over the first log."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise FlightwatchError(f"the report's name must end in .html, and {path} does not")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FlightwatchError(f"cannot write {path}: {path.parent} is not a writable folder")


def save(path: Path, page: Page, about: Mapping[str, object], elements: Iterable[str] = ()) -> None:
    """An earlier report stays whole until the new one is."""
    written_utc = datetime.now(timezone.utc).isoformat(timespec="seconds")
    before, after = _frame(page, {**about, "version": __version__, "written_utc": written_utc})
    unfinished = path.with_name(f".flightwatch-{os.getpid()}.html")
    try:
        with unfinished.open("w", encoding="utf-8") as file:
            file.write(before)
            file.writelines(elements)
            file.write(after)
        unfinished.replace(path)
    except OSError as error:
        raise FlightwatchError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            unfinished.unlink()


def _frame(page: Page, about: Mapping[str, object]) -> tuple[str, str]:
    """What comes before the data elements, and what comes after them."""
    code = _joined(*_SHARED_SCRIPTS, *_SCRIPTS[page])
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    before, _, after = _joined("document.html").partition("{data}")
    head = before.format(script_digest=digest, style=_joined(*_STYLES))
    return head + data_element("about", {**about, "units": FAMILIAR_UNITS, "vitals": VITALS}), after.format(
        script=code
    )


def _joined(*names: str) -> str:
    return "\n".join((_WEB / name).read_text(encoding="utf-8") for name in names)
