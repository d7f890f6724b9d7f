"""`flightwatch demo`."""

from pathlib import Path

import click

from flightwatch.cli.options import NumberRange
from flightwatch.cli.serving import serving_options

TITLE = "A simulated quadcopter flight, in which motor 1 loses a quarter of its command after two minutes"


@click.command("demo")
@click.option(
    "--serve", "serving", is_flag=True, help="Play the flight in real time behind the page and the API."
)
@click.option(
    "--speed",
    type=NumberRange(0.01, 10_000),
    default=1.0,
    metavar="N",
    help="With --serve: N times as fast.",
)
@serving_options
def command(
    serving: bool, speed: float, listen: tuple[str, int], token_file: Path | None, open_access: bool
) -> int:
    """Find the fault in a bundled, simulated flight."""
    from flightwatch.config import Config
    from flightwatch.inference.bundle import load_bundle
    from flightwatch_models import DEMO_FLIGHT

    bundle, config = load_bundle(None), Config()
    if not serving:
        from flightwatch.replay import replay
        from flightwatch.reports.table import recording_text

        click.echo(recording_text(TITLE, replay(DEMO_FLIGHT, bundle, config)))
        return 0

    from flightwatch.http.server import serve
    from flightwatch.http.state import ServiceState
    from flightwatch.runtime import service
    from flightwatch.runtime.playback import Playback
    from flightwatch.runtime.runner import Runner
    from flightwatch.sources.recordings import read_recording

    with (
        service.logging_to_stderr(),
        ServiceState(None, bundle.name) as state,
        serve(state, listen, token_file, open_access),
    ):
        click.echo(f"{TITLE}.", err=True)
        flight = Playback(read_recording(DEMO_FLIGHT, config), speed)
        return service.run_until_stopped(Runner(flight, state, bundle, config, on_events=service.log_events))
