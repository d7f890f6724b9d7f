"""The config file, as every command reads it."""

from collections.abc import Sequence
from pathlib import Path

from flightwatch.config import Config, load_config
from flightwatch.errors import ConfigError


def read_config(path: Path | None, msg_paths: Sequence[Path] = ()) -> Config:
    """Also checks its MAVLink fields and ROS topics against the sources' tables, which are slow to load."""
    config = load_config(path, msg_paths)
    if config.fields_from("mavlink"):
        from flightwatch.sources.mavlink.custom import custom_rules

        try:
            custom_rules(config)
        except ConfigError as error:
            raise ConfigError(f"{path}: {error}") from error
    for own, usual in config.ros_topics.items():
        from flightwatch.sources.ros.topics import origin_of

        if origin_of(own, config) is None:
            raise ConfigError(f"{path}: ros.topics: {usual!r} is not a topic that flightwatch reads")
    return config
