"""`flightwatch run`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from flightwatch.cli.linking import SOURCES, link_options, read_link_options
from flightwatch.cli.options import GivenPath, config_option, model_option
from flightwatch.cli.serving import serving_options


@click.command("run", epilog=SOURCES)
@click.argument("address", metavar="SOURCE")
@model_option
@config_option
@serving_options
@click.option(
    "--state",
    "folder",
    type=GivenPath(),
    metavar="DIR",
    help="Where alerts and recordings are kept.  [default: ~/.local/state/flightwatch]",
)
@click.option("--shadow", is_flag=True, help="Score and record, but tell the pilot nothing.")
@link_options
@click.option(
    "--record/--no-record", default=True, help="Record flights in DIR/recordings.  [default: record]"
)
@click.option(
    "--record-cap",
    type=click.IntRange(min=1),
    default=2000,
    show_default=True,
    metavar="MB",
    help="The most that recordings may take. The oldest go first, and those with alarms last.",
)
@click.option(
    "--keep-free",
    type=click.IntRange(min=0),
    default=500,
    show_default=True,
    metavar="MB",
    help="Disk space that recordings leave free.",
)
def command(
    address: str,
    model: Path | None,
    config_path: Path | None,
    listen: tuple[str, int],
    token_file: Path | None,
    open_access: bool,
    folder: Path | None,
    shadow: bool,
    record: bool,
    record_cap: int,
    keep_free: int,
    **link: Any,
) -> int:
    """Watch a vehicle until stopped, tell its pilot of faults, and serve the alerts."""
    from flightwatch.cli.configuring import read_config
    from flightwatch.http.server import serve
    from flightwatch.runtime import service
    from flightwatch.runtime.notifier import PilotNotifier
    from flightwatch.runtime.recorder import Recorder
    from flightwatch.runtime.recording_store import RecordingStore
    from flightwatch.runtime.runner import Runner
    from flightwatch.runtime.sources import open_source

    config, options = read_config(config_path), read_link_options(**link)
    with ExitStack() as stack:
        stack.enter_context(service.logging_to_stderr())
        source = stack.enter_context(closing(open_source(address, config, options)))
        state, bundle = stack.enter_context(service.open_state(folder or service.default_state(), model))
        given = {"--model": None if "bundle" in state.problems else model, "--config": config_path}
        state.replay_options = [f"{option}={path.resolve()}" for option, path in given.items() if path]
        stack.enter_context(serve(state, listen, token_file, open_access))
        recorder = None
        if record and source.recording_format and state.recordings:
            store = RecordingStore(state.recordings, record_cap * 10**6, keep_free * 10**6)
            recorder = stack.enter_context(
                closing(Recorder(store, source.recording_format, state.set_problem))
            )
        notifier = None if shadow else PilotNotifier()
        runner = Runner(
            source,
            state,
            bundle,
            config,
            recorder=recorder,
            notifier=notifier,
            on_events=service.log_events,
        )
        return service.run_until_stopped(runner)
