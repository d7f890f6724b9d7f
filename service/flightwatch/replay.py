"""Run a whole recording through the engine."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from flightwatch.alerts.alert import Alert, AlertEvent, Evidence
from flightwatch.config import Config
from flightwatch.decision.status import Status
from flightwatch.engine import Engine
from flightwatch.history import History
from flightwatch.inference.bundle import Bundle
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import Batch
from flightwatch.vehicle.health.part import FlightPart


@dataclass
class Replay:
    """What one recording showed of one vehicle."""

    vehicle: str
    status: Status
    """At the end of the recording. For coverage over the whole of it, see `history`."""
    history: History
    alerts: list[Alert] = field(default_factory=list)
    """In their final state, in the order they were raised."""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """By alert id."""
    flights: list[FlightPart] = field(default_factory=list)
    """With their vitals, if those were asked for."""


def replay(
    path: Path,
    bundle: Bundle,
    config: Config,
    progress: Callable[[float], None] | None = None,
    *,
    keep_traces: bool = False,
    with_vitals: bool = False,
) -> list[Replay]:
    batches = read_recording(path, config, progress)
    return replay_batches(batches, bundle, config, keep_traces=keep_traces, with_vitals=with_vitals)


def replay_batches(
    batches: Iterable[Batch],
    bundle: Bundle,
    config: Config,
    *,
    keep_grid: bool = False,
    keep_traces: bool = False,
    with_vitals: bool = False,
) -> list[Replay]:
    """With `keep_grid`, each history also holds every row of the grid, which training needs."""
    engines: dict[str, Engine] = {}
    events: dict[str, list[AlertEvent]] = {}
    for batch in batches:
        if not batch.samples:
            continue
        if batch.vehicle not in engines:
            name = config.vehicle or batch.vehicle
            if config.vehicle and engines:
                name = f"{config.vehicle} ({batch.vehicle})"
            history = History(keep_grid=keep_grid, keep_traces=keep_traces)
            engines[batch.vehicle] = Engine(
                bundle, config, name, _run_id(batch), history, with_vitals=with_vitals
            )
            events[batch.vehicle] = []
        events[batch.vehicle] += engines[batch.vehicle].feed(batch.samples)
    return [_conclude(engine, events[vehicle]) for vehicle, engine in engines.items()]


def _run_id(first: Batch) -> str:
    """From the content, so that a recording gives the same alert ids under any name."""
    return hashlib.sha256(repr((first.vehicle, first.samples[:1])).encode()).hexdigest()


def _conclude(engine: Engine, events: list[AlertEvent]) -> Replay:
    assert engine.history is not None
    result = Replay(engine.vehicle, engine.status(), engine.history)
    result.flights = [part for part in (*engine.take_flights(), engine.flight_so_far()) if part]
    final: dict[str, Alert] = {}
    for event in events + engine.finish():
        final[event.alert.id] = event.alert
        if event.evidence is not None:
            result.evidence[event.alert.id] = event.evidence
    result.alerts = sorted(final.values(), key=lambda alert: alert.raised_s)
    return result
