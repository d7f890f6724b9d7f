"""`flightwatch repair`."""

from pathlib import Path

import click

from flightwatch.cli.options import GivenPath
from flightwatch.errors import FlightwatchError


@click.command("repair")
@click.argument("parts", nargs=-1, required=True, metavar="PART...")
@click.option(
    "--state",
    "folder",
    type=GivenPath(),
    metavar="DIR",
    help="The service's state folder.  [default: ~/.local/state/flightwatch]",
)
@click.option("--vehicle", metavar="NAME", help="Which one, if the folder has the record of several.")
@click.option("--note", default="", metavar="TEXT", help="What was done, for the record.")
def command(parts: tuple[str, ...], folder: Path | None, vehicle: str | None, note: str) -> None:
    """Record a repair or a refit: it closes that part's alarms, and its vitals start afresh.

    PART is motor, propeller, battery, all, or the subsystem of an alert or a finding.
    """
    from flightwatch.health.record import HealthRecord
    from flightwatch.health.repairs import subsystems_of
    from flightwatch.reports.table import printable
    from flightwatch.runtime.service import default_state

    subsystems, folder = subsystems_of(parts), folder or default_state()
    record = HealthRecord(folder)
    memories = record.memories()
    if not memories:
        raise FlightwatchError(f"{folder} has no health record; give the service's folder with --state")
    chosen = [each for each in memories if vehicle in (None, each.label, each.board_id, each.name)]
    if len(chosen) != 1:
        names = ", ".join(each.board_id or each.label for each in memories)
        raise FlightwatchError(f"say which vehicle with --vehicle: {folder} has the record of {names}")
    (memory,) = chosen
    record.add_repair(memory.key, subsystems, printable(", ".join(parts) + (note and f": {note}")))
    click.echo(printable(f"{memory.label}: starting afresh for {', '.join(subsystems)}"))
    for alert in (fault.alert for fault in memory.faults):
        fate = "closes" if alert.subsystem in subsystems else f"stays open ({alert.subsystem})"
        click.echo(printable(f"{fate}: {alert.message}"))
