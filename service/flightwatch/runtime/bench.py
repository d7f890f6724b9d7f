"""The bench test: listen as the service would, then say whether the vehicle is ready and what would help."""

import time
from dataclasses import dataclass, replace

from flightwatch.config import Config
from flightwatch.decision.status import Watch
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import Bundle
from flightwatch.runtime.notifier import BENCH_TEST
from flightwatch.runtime.runner import Runner
from flightwatch.runtime.source import LiveSource

_AIRFRAMES = {"vtol": "VTOL"}
_STEADY_S, _PATIENT_S = 3.0, 7.0
"""Of telemetry at its final rates. The second is for a slow stream to show its rate, if one seems to lack."""


@dataclass(frozen=True)
class BenchReport:
    lines: list[str]
    obstacles: list[str]
    """Why the vehicle is not ready."""


def run_bench_test(
    source: LiveSource, bundle: Bundle, config: Config, seconds: float, passive: bool
) -> BenchReport:
    with ServiceState(None, bundle.name) as state:
        runner = Runner(source, state, bundle, config)
        started_at = unsteady_at = time.monotonic()
        while (now_s := time.monotonic()) - started_at < seconds:
            is_covered = not any(watch.lacking for watch in _coverage(source, state).values())
            if now_s - unsteady_at >= (_STEADY_S if is_covered else _PATIENT_S):
                break
            runner.step()
            if not (state.link.up and source.settled):
                unsteady_at = now_s
        report = BenchReport([], list(state.problems.values()))
        _review_telemetry(source, state, report)
        _try_pilot_path(source, passive, report)
        return report


def _coverage(source: LiveSource, state: ServiceState) -> dict[str, Watch]:
    """For the flight to come, of the subsystems that the vehicle has."""
    found: dict[str, Watch] = {}
    for name, watch in state.status.subsystems.items() if state.status else ():
        if not watch.applies:
            continue
        lacking = tuple(stream for stream in watch.lacking if not source.comes_in_flight(stream))
        if watch.lacking and not lacking:
            found[name] = Watch("watched", 0.0, (), "in stabilized flight modes")
        else:
            found[name] = replace(watch, lacking=lacking)
    return found


def _review_telemetry(source: LiveSource, state: ServiceState, report: BenchReport) -> None:
    status, link, lines = state.status, state.link, report.lines
    if status is None or not link.up:
        if "link" not in state.problems:
            report.obstacles.append(f"No telemetry: {source.fix_for({'accel': 0, 'attitude': 0})}")
        return
    airframe = _AIRFRAMES.get(status.airframe, status.airframe)
    lines.append(f"Vehicle   {', '.join(filter(None, (state.vehicle, airframe, status.firmware)))}")
    lines.append(
        f"Link      {link.messages} messages, {link.lost_messages} lost, {link.corrupt_messages} corrupt"
    )
    lines += ["", "Rates"]
    lines += [f"  {name:<18}{rate:6.1f} Hz" for name, rate in sorted(status.rates_hz.items())]
    lines += ["", "Coverage"]
    fitted = _coverage(source, state)
    for name, watch in fitted.items():
        lines.append(f"  {name:<12}{watch.state.replace('_', ' '):<13}{watch.reason}".rstrip())
        lacking = {stream: status.rates_hz.get(stream, 0.0) for stream in watch.lacking}
        if fix := (lacking and source.fix_for(lacking)) or watch.remedy:
            lines.append(f"  {'':<12}{'fix:':<13}{fix}")
    lines.append("")
    if unwatched := [name for name, watch in fitted.items() if watch.state == "not_watched"]:
        report.obstacles.append(f"Not watched: {', '.join(unwatched)}")
    report.obstacles.extend(entry.alert.message for entry in state.alerts.active() if entry.alert.is_alarm)


def _try_pilot_path(source: LiveSource, passive: bool, report: BenchReport) -> None:
    if not source.send_blocker:
        source.tell(BENCH_TEST)
        report.lines.append(f'Pilot     sent "{BENCH_TEST.text}"')
        report.lines.append(
            "          If the ground station does not show it, on PX4 set MAV_n_FORWARD to 1 for both ports."
        )
        time.sleep(0.2)  # for it to leave before the port closes
    elif passive or not source.has_pilot:
        report.lines.append(f"Pilot     not tested: {source.send_blocker}")
    else:
        report.obstacles.append(f"The pilot cannot be told: {source.send_blocker}")
