"""The page and the report: each one file, with its scripts and styles inside it."""

import base64
import hashlib
from pathlib import Path

_WEB = Path(__file__).parent / "web"
_STYLES = ("uplot/uPlot.min.css", "style.css")
_SHARED_SCRIPTS = ("uplot/uPlot.iife.min.js", "elements.js", "plots.js", "views.js")


def document(script: str, data_json: str = "null") -> str:
    """`script` draws the document, from the API or from the data that is embedded."""
    code = _joined(*_SHARED_SCRIPTS, script)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return _joined("document.html").format(
        script_digest=digest,
        style=_joined(*_STYLES),
        data=data_json.replace("<", r"\u003c"),  # so that no name can end the element
        script=code,
    )


def _joined(*names: str) -> str:
    return "\n".join((_WEB / name).read_text(encoding="utf-8") for name in names)
