"""A vehicle's findings as lines for a terminal."""

from collections.abc import Iterator, Sequence

from flightwatch.inspection.findings import Findings
from flightwatch.reports.table import printable

_MOST_LISTED = 8
_AIRFRAMES = {"vtol": "VTOL", "unknown": "unknown (state it under [build] in the config file)"}
_STATES = {"watched": "watched", "degraded": "partly", "muted": "muted", "not_watched": "not watched"}


def findings_text(found: Findings) -> str:
    return "\n".join(printable(line).rstrip() for line in _lines(found))


def _lines(found: Findings) -> Iterator[str]:
    gaps = [_gap(**gap) for gap in found["gaps"]]
    failsafes = {failsafe["text"] for failsafe in found["failsafes"]}
    warnings = [*dict.fromkeys(w["text"] for w in found["autopilot_warnings"] if w["text"] not in failsafes)]
    facts = {
        "vehicle": f"{found['vehicle']}, airframe {_AIRFRAMES.get(found['airframe'], found['airframe'])}",
        "firmware": found["firmware"] or "not recorded",
        "board": found["board_id"],
        "length": f"{found['duration_s']:.0f} s of data, {found['airborne_s']:.0f} s airborne",
        "flights": _some([f"{f['take_off_s']:.0f} to {f['end_s']:.0f} s" for f in found["flights"]])
        or "none",
        "gaps": _some(gaps) or "none",
        "modes": _some(found["modes"]),
        "regimes": _some(found["regimes"]),
        "outputs": ", ".join(f"{number}: {role}" for number, role in found["outputs"].items()),
        "failsafes": _some([f"{each['text']} at {each['at_s']:.0f} s" for each in found["failsafes"]], "; "),
        "warnings": _some(warnings, "; "),
    }
    yield f"{found['file']} ({found['format']})"
    yield from (f"  {name:<9} {text}" for name, text in facts.items() if text)
    yield from (f"  {'note':<9} {text}" for text in found["notices"])
    yield from _channel_lines(found["streams"])
    yield ""
    for name, watch in found["subsystems"].items():
        yield f"  {name:<11} {_STATES[watch['state']]:<12} {watch['reason']}"
    if found["advice"]:
        yield ""
        yield "To watch more:"
        yield from (f"  {sentence}" for sentence in found["advice"])


def _channel_lines(streams: dict[str, Findings]) -> Iterator[str]:
    if not streams:
        yield f"  {'channels':<9} none"
        return
    width = max(len(name) for name in ("channels", *streams))
    yield ""
    yield f"  {'channels':<{width}} {'rate':>9} {'longest wait':>13}"
    for name, stream in streams.items():
        rate = "-" if stream["rate_hz"] is None else f"{stream['rate_hz']:.1f} Hz"
        axes = " ".join(channel.removeprefix(name).lstrip(".") for channel in stream["channels"])
        remark = "" if stream["varies"] else "never changes"
        yield f"  {name:<{width}} {rate:>9} {stream['longest_interval_s']:>11.2f} s  " + ", ".join(
            filter(None, (axes, remark))
        )


def _gap(at_s: float, length_s: float | None) -> str:
    return f"time went back at {at_s:.0f} s" if length_s is None else f"{length_s} s at {at_s:.0f} s"


def _some(items: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return separator.join(items[:_MOST_LISTED]) + more
