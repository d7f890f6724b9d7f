"""`flightwatch health`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flightwatch.cli.options import GivenPath, config_option, json_option, model_option, msg_path_option

if TYPE_CHECKING:
    from flightwatch.config import Config
    from flightwatch.health.flights import FlightHealth
    from flightwatch.health.repairs import Repair


@click.command("health")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--vehicle", metavar="NAME", help="All the recordings are of this one vehicle.")
@click.option(
    "--repaired",
    nargs=2,
    multiple=True,
    metavar="PART FILE",
    help="This part was repaired or changed before the flight in this recording.",
)
@model_option
@config_option
@msg_path_option
@json_option
@click.option(
    "--report", type=GivenPath(dir_okay=False), metavar="FILE.html", help="Also write a page of trend plots."
)
@click.option(
    "--jobs", "-j", type=click.IntRange(min=0), metavar="N", help="Read N files at once; 0 for one a core."
)
def command(
    paths: tuple[str, ...],
    vehicle: str | None,
    repaired: tuple[tuple[str, str], ...],
    model: Path | None,
    config_path: Path | None,
    msg_paths: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    jobs: int | None,
) -> int:
    """Show how a vehicle changes from flight to flight. PATH is recordings, or a state folder."""
    from flightwatch.cli.configuring import read_config
    from flightwatch.health.record import RECORD_FILE

    if vehicle is not None and not vehicle.strip():
        raise click.BadParameter("it is empty", param_hint="--vehicle")
    if report:
        from flightwatch.reports.html import check_destination

        check_destination(report)
    config = read_config(config_path, msg_paths)
    folders = [path for path in paths if path and (Path(path) / RECORD_FILE).exists()]
    recordings = [path for path in paths if path not in folders]
    if repaired and not recordings:
        raise click.UsageError("--repaired is for recordings; for a state folder, run `flightwatch repair`")
    vehicles, has_failed = _from_recordings(recordings, vehicle, repaired, model, config, jobs)
    for folder in folders:
        vehicles += _from_state(Path(folder), vehicle)
    for flights, notes in vehicles:
        _print(flights, notes, as_json)
    if not vehicles and not has_failed:
        _complain("no flights were found")
    if report and vehicles:
        from flightwatch.reports.health import write_health_report

        write_health_report(report, [flight for flights, _ in vehicles for flight in flights])
    return 2 if has_failed else 0


_Vehicles = list[tuple[list["FlightHealth"], list[str]]]
"""For each: its flights, and what is open against it now."""


def _from_recordings(
    paths: Sequence[str],
    vehicle: str | None,
    repaired: Sequence[tuple[str, str]],
    model: Path | None,
    config: "Config",
    jobs: int | None,
) -> tuple[_Vehicles, bool]:
    if not paths:
        return [], False
    from flightwatch.archive import Task, plan
    from flightwatch.cli.replay import results_of
    from flightwatch.health.logs import Log, by_vehicle, flights_of

    steps = plan(paths, model, config, with_plots=False)
    repairs = _repairs(repaired, [step.file for step in steps])
    steps = [replace(step, with_vitals=True) if isinstance(step, Task) else step for step in steps]
    logs: list[Log] = []
    has_failed = False
    for result in results_of(steps, jobs, None):
        logs += [Log.of(result.file, replay) for replay in result.replays]
        if result.error:
            has_failed = True
            _complain(result.error)
    name = vehicle or config.vehicle
    groups = {name: logs} if name else by_vehicle(logs)
    if len(groups) > 1 and not all(log.board_id for log in logs if log.parts):
        _complain(f"these are taken for {len(groups)} vehicles; if they are one, give --vehicle NAME")
    flights = (flights_of(label, own, repairs) for label, own in groups.items())
    return [(each, []) for each in flights if each], has_failed


def _repairs(repaired: Sequence[tuple[str, str]], files: Sequence[str]) -> dict[str, "Repair"]:
    from flightwatch.health.repairs import Repair, subsystems_of

    parts: dict[str, list[str]] = {}
    for part, given in repaired:
        same = [
            file
            for file in files
            if Path(file).resolve() == Path(given).resolve() or Path(file).name == given
        ]
        if len(same) != 1:
            reason = "is the name of several recordings" if same else "is not among the recordings"
            raise click.BadParameter(f"{given} {reason}", param_hint="--repaired")
        parts.setdefault(same[0], []).append(part)
    return {file: Repair(1, subsystems_of(own), ", ".join(own)) for file, own in parts.items()}


def _from_state(folder: Path, vehicle: str | None) -> _Vehicles:
    from flightwatch.health.record import HealthRecord

    record, vehicles = HealthRecord(folder), []
    repairs = record.repairs(0)
    for memory in reversed(record.memories()):
        flights = record.flights(key=memory.key) + memory.broken_off()
        for key, repair in repairs:  # those that the service has yet to see
            if key == memory.key and repair.number > memory.last_repair:
                memory.repair(repair)
        notes = [f"open alarm: {fault.alert.message}" for fault in memory.faults]
        notes += [f"standing finding: {finding.message}" for finding in memory.findings.values()]
        if flights or notes:
            vehicles.append(
                (
                    [replace(each, vehicle=vehicle or memory.label, file=str(folder)) for each in flights],
                    notes,
                )
            )
    return vehicles


def _print(flights: Sequence["FlightHealth"], notes: Sequence[str], as_json: bool) -> None:
    from flightwatch.health.table import vehicle_lines
    from flightwatch.reports.table import printable

    if as_json:
        for flight in flights:
            click.echo(json.dumps(flight.to_json()))
        return
    for text, is_warning in (
        *(vehicle_lines(flights) if flights else ()),
        *((note, True) for note in notes),
        ("", False),
    ):
        click.secho(printable(text), fg="yellow" if is_warning else None)


def _complain(text: str) -> None:
    from flightwatch.reports.table import printable

    click.echo(f"flightwatch: {printable(text)}", err=True)
