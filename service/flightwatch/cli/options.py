"""Options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click


class GivenPath(click.Path):
    """To `Path`, an empty argument, as an unset shell variable gives, is the working folder."""

    def __init__(self, **checks: Any) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("it is empty", param, ctx)
        return super().convert(value, param, ctx)


class NumberRange(click.FloatRange):
    """Click's own range lets `nan` through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("it is not a number", param, ctx)
        return number


model_option = click.option(
    "--model",
    type=GivenPath(),
    metavar="DIR",
    help="A bundle made by `flightwatch train`, in place of the default.",
)
config_option = click.option(
    "--config", "config_path", type=GivenPath(), metavar="FILE", help="A TOML config file."
)
msg_path_option = click.option(
    "--msg-path",
    "msg_paths",
    type=GivenPath(exists=True, file_okay=False),
    multiple=True,
    metavar="DIR",
    help="A folder of ROS .msg files, for bags that hold no definitions.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
