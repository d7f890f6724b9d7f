"""Put an alert into the 50 bytes of a STATUSTEXT."""

import re
import unicodedata
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert

TEXT_BYTES = 50

# MAV_SEVERITY. Mission Planner shows and speaks WARNING and worse. QGroundControl speaks those too, but
# raises a message only for ERROR and worse.
CRITICAL, ERROR, WARNING = 2, 3, 4

_FILLER = re.compile(r"\b(?:the|a|an|is|are|has) ", re.IGNORECASE)
_LONGEST_ACTION = 30


@dataclass(frozen=True)
class PilotText:
    severity: int
    text: str


def alarm_text(alert: Alert) -> PilotText:
    """The action is never cut for the headline's sake. A critical text leads with it."""
    headline, action = _headline(alert), _ascii(alert.action)
    if alert.severity == "critical":
        lead = _shorten(action or "critical", _LONGEST_ACTION).upper() + "! "
        return PilotText(CRITICAL, lead + _shorten(headline, TEXT_BYTES - len(lead)))
    if len(f"{headline}: {action}") > TEXT_BYTES:
        action = _shorten(_FILLER.sub("", _with_pronoun(action, headline)), _LONGEST_ACTION)
    tail = f": {action}" if action else ""
    return PilotText(ERROR, _shorten(headline, TEXT_BYTES - len(tail)) + tail)


def ended_text(alert: Alert) -> PilotText:
    lead = "Ended: "
    return PilotText(WARNING, lead + _shorten(_headline(alert), TEXT_BYTES - len(lead)))


def _headline(alert: Alert) -> str:
    return _ascii(alert.message.partition(": ")[0])


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def _with_pronoun(action: str, headline: str) -> str:
    """ "Do not trust it", if the headline has named it."""
    verb, _, thing = action.partition(" the ")
    return f"{verb} it" if thing and thing.lower() in headline.lower() else action


def _shorten(text: str, room: int) -> str:
    """Small words go first, and then the last ones."""
    if len(text) > room:
        is_capital, text = text[0].isupper(), _FILLER.sub("", text)
        text = text[:1].upper() + text[1:] if is_capital else text
    if len(text) > room:
        text = text[: room + 1].rpartition(" ")[0] or text[:room]
    return text
