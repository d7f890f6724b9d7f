"""`python -m flightwatch_training.data.sitl`."""

import csv
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import read_labels
from flightwatch_training.data.sitl.flying import fly
from flightwatch_training.data.sitl.labelling import COLUMNS, Row, label
from flightwatch_training.data.sitl.plans import Plan, Series, plan_flight, plan_series_flight
from flightwatch_training.data.sitl.preflight import boot
from flightwatch_training.data.sitl.recording import write_tlog
from flightwatch_training.data.sitl.simulator import SimulatorError
from flightwatch_training.data.sitl.vehicles import MULTIROTORS, Firmware

_BINARY = click.Path(exists=True, dir_okay=False, executable=True, path_type=Path)
_SHARE = click.FloatRange(0, 1, max_open=True)


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--copter", type=_BINARY, help="The arducopter binary.")
@click.option("--plane", type=_BINARY, help="The arduplane binary.")
@click.option("--heli", type=_BINARY, help="The arducopter-heli binary.")
@click.option(
    "--defaults",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="ArduPilot's Tools/autotest, which holds the default parameter files.",
)
@click.option("--flights", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The first flight's, or the series'."
)
@click.option(
    "--series", type=click.Choice(MULTIROTORS), help="Fly one vehicle of this kind, again and again."
)
@click.option(
    "--loss", type=_SHARE, default=0.0, help="In a series: the share of thrust that one motor loses at once."
)
@click.option(
    "--loss-a-flight", type=_SHARE, default=0.0, help="In a series: the share that it loses each flight."
)
@click.option(
    "--sound-flights", type=click.IntRange(0), default=0, help="In a series: the flights before any loss."
)
def main(
    out: Path,
    copter: Path | None,
    plane: Path | None,
    heli: Path | None,
    defaults: Path,
    flights: int,
    seed: int,
    series: str | None,
    loss: float,
    loss_a_flight: float,
    sound_flights: int,
) -> None:
    """Fly ArduPilot SITL through random flights, and write their tlogs and labels.csv into OUT.

    Flights that labels.csv already lists are kept, so a run that was stopped can be taken up again.
    """
    given: dict[Firmware, Path | None] = {"copter": copter, "plane": plane, "heli": heli}
    binaries = {firmware: path for firmware, path in given.items() if path}
    if not binaries:
        raise click.UsageError("name a binary with --copter, --plane or --heli")
    if series is None and (loss or loss_a_flight or sound_flights):
        raise click.UsageError("--loss, --loss-a-flight and --sound-flights need --series")
    if loss + loss_a_flight * (flights - sound_flights) >= 1:
        raise click.UsageError("the motor would lose all of its thrust")
    plans = (
        plan_series_flight(Series(seed, series, sound_flights, loss, loss_a_flight), number + 1)
        if series
        else plan_flight(seed + number)
        for number in range(flights)
    )
    try:
        sys.exit(0 if generate(plans, binaries, defaults, out) else 1)
    except (FlightwatchError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)


def generate(plans: Iterable[Plan], binaries: Mapping[Firmware, Path], defaults: Path, out: Path) -> bool:
    """Returns whether every flight that had a binary was flown."""
    labels = out / "labels.csv"
    listed = [each.columns for each in read_labels(labels)] if labels.exists() else []
    if listed and tuple(listed[0]) != COLUMNS:
        raise FlightwatchError(f"{labels} was not written by this tool; name another folder")
    done = {row["file"] for row in listed}
    is_complete = True
    for plan in plans:
        if plan.file in done:
            continue
        if plan.vehicle.firmware not in binaries:
            click.echo(f"{plan.file}: left out, for want of --{plan.vehicle.firmware}")
            continue
        try:
            with boot(plan, binaries, defaults) as link:
                flown = fly(link, plan)
        except SimulatorError as error:
            click.echo(f"{plan.file}: not flown: {error}", err=True)
            is_complete = False
            continue
        write_tlog(
            out / plan.file, plan, flown.build, [each for each in flown.frames if each[0] >= flown.start_s]
        )
        row = label(plan, flown)
        _append(labels, row)
        click.echo(f"{plan.file}: {row['fault']}: {row['effect']}")
    return is_complete


def _append(labels: Path, row: Row) -> None:
    with labels.open("a", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)


if __name__ == "__main__":
    main()
