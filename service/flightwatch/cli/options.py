"""Options that several commands share."""

from pathlib import Path

import click

model_option = click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A bundle made by `flightwatch train`, in place of the default.",
)
config_option = click.option(
    "--config", "config_path", type=click.Path(path_type=Path), metavar="FILE", help="A TOML config file."
)
msg_path_option = click.option(
    "--msg-path",
    "msg_paths",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    multiple=True,
    metavar="DIR",
    help="A folder of ROS .msg files, for bags that hold no definitions.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
