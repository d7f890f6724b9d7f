"""What the pilot hears at arming."""

from collections.abc import Sequence

from flightwatch.health.checks import BRIEF_BYTES
from flightwatch.health.flights import Finding

_MOST_TEXTS = 3
"""Of each kind. Nobody listens to more."""


def briefing(
    failures: Sequence[str] | None, findings: Sequence[Finding], has_alarm: bool
) -> list[tuple[bool, str]]:
    """`failures` are those of the checks at rest, or None if they could not be made."""
    if failures or findings or has_alarm:
        verdict = (True, "Flightwatch: inspect before you fly")
    elif failures is not None:
        verdict = (False, "Flightwatch: pre-flight checks passed")
    else:
        verdict = (False, "Flightwatch: not checked, never seen at rest")
    texts = [
        *[*dict.fromkeys(failures or ())][:_MOST_TEXTS],
        *(finding.brief for finding in findings[:_MOST_TEXTS]),
    ]
    return [verdict, *((True, text[:BRIEF_BYTES]) for text in texts)]
