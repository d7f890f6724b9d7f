"""The bench test: listen as the service would, then say whether the vehicle is ready and what would help."""

import time
from dataclasses import dataclass

from flightwatch.config import Config
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import Bundle
from flightwatch.runtime.runner import Runner
from flightwatch.runtime.source import LiveSource
from flightwatch.runtime.statustext import BENCH_TEST

_STEADY_S = 3.0  # of telemetry at its final rates


@dataclass(frozen=True)
class BenchReport:
    lines: list[str]
    obstacles: list[str]
    """Why the vehicle is not ready."""


def run_bench_test(
    source: LiveSource, bundle: Bundle, config: Config, seconds: float, passive: bool
) -> BenchReport:
    with ServiceState(None, bundle.name) as board:
        runner = Runner(source, board, bundle, config)
        started_at = unsteady_at = time.monotonic()
        while (now_s := time.monotonic()) - started_at < seconds and now_s - unsteady_at < _STEADY_S:
            runner.step()
            if not (board.link.up and source.settled):
                unsteady_at = now_s
        findings = BenchReport([], list(board.problems.values()))
        _review_telemetry(source, board, findings)
        _try_pilot_path(source, passive, findings)
        return findings


def _review_telemetry(source: LiveSource, board: ServiceState, findings: BenchReport) -> None:
    status, link, lines = board.status, board.link, findings.lines
    if status is None or not link.up:
        if "link" not in board.problems:
            findings.obstacles.append(f"No telemetry: {source.fix_for({'accel': 0, 'attitude': 0})}")
        return
    lines.append(f"Vehicle   {', '.join(filter(None, (board.vehicle, status.airframe, status.firmware)))}")
    lines.append(
        f"Link      {link.messages} messages, {link.lost_messages} lost, {link.corrupt_messages} corrupt"
    )
    lines += ["", "Rates"]
    lines += [f"  {name:<18}{rate:6.1f} Hz" for name, rate in sorted(status.rates_hz.items())]
    lines += ["", "Coverage"]
    fitted = {name: watch for name, watch in status.subsystems.items() if watch.applies}
    for name, watch in fitted.items():
        lines.append(f"  {name:<12}{watch.state.replace('_', ' '):<13}{watch.reason}".rstrip())
        lacking = {stream: status.rates_hz.get(stream, 0.0) for stream in watch.lacking}
        if lacking and (fix := source.fix_for(lacking)):
            lines.append(f"  {'':<12}{'fix:':<13}{fix}")
    lines.append("")
    if unwatched := [name for name, watch in fitted.items() if watch.state == "not_watched"]:
        findings.obstacles.append(f"Not watched: {', '.join(unwatched)}")


def _try_pilot_path(source: LiveSource, passive: bool, findings: BenchReport) -> None:
    if not source.send_blocker:
        source.tell(BENCH_TEST)
        findings.lines.append(f'Pilot     sent "{BENCH_TEST.text}"')
        findings.lines.append(
            "          If the ground station does not show it, on PX4 set MAV_n_FORWARD to 1."
        )
        time.sleep(0.2)  # for it to leave before the port closes
    elif passive or not source.has_pilot:
        findings.lines.append(f"Pilot     not tested: {source.send_blocker}")
    else:
        findings.obstacles.append(f"The pilot cannot be told: {source.send_blocker}")
