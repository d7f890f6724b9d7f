"""Read a recording once, and gather what `flightwatch inspect` says of each vehicle."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flightwatch.config import Config
from flightwatch.inference.bundle import Bundle
from flightwatch.inspection.advice import what_to_log
from flightwatch.inspection.census import Census, Tally
from flightwatch.replay import Replay, replay_batches
from flightwatch.sources.files import Progress
from flightwatch.sources.recordings import format_of, read_recording
from flightwatch.telemetry.samples import OUTPUT_ROLE, Batch
from flightwatch.telemetry.streams import STREAMS

Findings = dict[str, Any]
"""As `--json` prints it."""


def inspect_recording(path: Path, bundle: Bundle, config: Config, progress: Progress) -> list[Findings]:
    censuses: dict[str, Census] = {}

    def counted() -> Iterator[Batch]:
        for batch in read_recording(path, config, progress):
            if batch.samples:
                censuses.setdefault(batch.vehicle, Census()).count(batch.samples)
                yield batch

    replays = replay_batches(counted(), bundle, config)
    format_name = format_of(path).name
    return [
        {"file": str(path), "format": format_name, **_findings(result, census, format_name, config)}
        for result, census in zip(replays, censuses.values(), strict=True)
    ]


def _findings(result: Replay, census: Census, format_name: str, config: Config) -> Findings:
    history = result.history
    watches = {name: watch for name, watch in history.coverage.items() if watch.applies}
    order = [name for name in STREAMS if name in census.streams] + sorted(
        census.streams.keys() - STREAMS.keys()
    )
    lacking = [stream for watch in watches.values() for stream in watch.lacking if stream not in config.muted]
    varies = {name: tally.varies for name, tally in census.streams.items()}
    roles = census.output_roles | dict(values for name, values in config.facts if name == OUTPUT_ROLE)
    return {
        "vehicle": result.vehicle,
        "airframe": result.status.airframe,
        "firmware": result.status.firmware or None,
        "board_id": census.board_id,
        "duration_s": round(census.duration_s, 1),
        "airborne_s": history.airborne_s,
        "flights": [{"take_off_s": start, "end_s": end} for start, end in history.flights],
        "modes": list(census.modes),
        "regimes": list(census.regimes),
        "outputs": {str(number): role for number, role in sorted(roles.items()) if role != "other"},
        "gaps": [
            {"at_s": gap.at_s, "length_s": gap.length_s and round(gap.length_s, 1)} for gap in census.gaps
        ],
        "streams": {name: _stream(name, census.streams[name]) for name in order},
        "subsystems": {
            name: {"state": watch.state, "reason": watch.reason} for name, watch in watches.items()
        },
        "advice": what_to_log(lacking, varies, format_name),
        "autopilot_warnings": [{"at_s": time, "text": text} for time, text in history.autopilot_warnings],
        "failsafes": [{"at_s": time, "text": text} for time, text in census.failsafes],
        "notices": [*census.notices, *census.unused()],
    }


def _stream(name: str, tally: Tally) -> Findings:
    stream = STREAMS.get(name)
    return {
        "channels": list(stream.channels[: tally.width]) if stream else [name],
        "unit": stream.unit if stream else "",
        "samples": tally.samples,
        "rate_hz": tally.rate_hz and round(tally.rate_hz, 2),
        "longest_interval_s": round(tally.longest_interval_s, 2),
        "varies": tally.varies,
    }
