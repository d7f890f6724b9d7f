"""The user's settings, from one TOML file."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from flightwatch.errors import ConfigError
from flightwatch.telemetry.streams import CHANNELS, CUSTOM_PREFIX, MAX_CUSTOM_CHANNELS, STREAMS, SUBSYSTEMS

Origin = Literal["mavlink", "ros", "ulog", "dataflash"]
ORIGINS: tuple[Origin, ...] = get_args(Origin)
WITNESSES = ("autopilot", "autoencoder")

_FIELD_EXAMPLES: dict[Origin, str] = {
    "mavlink": "GENERATOR_STATUS.bus_voltage",
    "ros": "/generator/state.voltage",
    "ulog": "generator_status.bus_voltage",
    "dataflash": "GEN.Volt",
}
_FIELD = re.compile(r"([\w/]+)\.(\w+(?:\[\d{1,4}\])?(?:\.\w+(?:\[\d{1,4}\])?)*)", re.ASCII)
_CHANNEL_NAME = re.compile(r"\w{1,48}", re.ASCII)
_MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class CustomField:
    """Where one format keeps one of the user's own channels."""

    stream: str
    """`custom.NAME`."""
    origin: Origin
    message: str
    """A message's or a topic's name."""
    path: str
    """The field within it, such as `esc[0].esc_rpm`."""
    scale: float = 1.0
    offset: float = 0.0
    where: tuple[tuple[str, float | str], ...] = ()
    """Only messages whose other fields have these values count."""


@dataclass(frozen=True)
class Config:
    vehicle: str | None = None
    """The vehicle's name, in place of the one that the source gives."""
    muted: frozenset[str] = frozenset()
    """Channels, streams and subsystems that raise nothing, and `WITNESSES` that give no evidence."""
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    """By subsystem. Scores are multiplied by it, so 2 halves the threshold."""
    custom_fields: tuple[CustomField, ...] = ()
    ros_topics: Mapping[str, str] = field(default_factory=dict)
    """The user's topic, and the standard topic that it is read as."""
    msg_paths: tuple[Path, ...] = ()
    """Folders of ROS .msg files."""
    facts: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    """The vehicle's build, as (a fact's name, its values). These outrank what a source says."""

    def fields_from(self, origin: Origin) -> list[CustomField]:
        return [custom for custom in self.custom_fields if custom.origin == origin]


def load_config(path: Path | None, msg_paths: Sequence[Path] = ()) -> Config:
    """With no `path`, the defaults. `msg_paths` come before any that the file names."""
    if path is None:
        return Config(msg_paths=tuple(msg_paths))
    import tomli

    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise ConfigError("it is over 1 MB, too large for a config file")
        return _checked(_parse(tomli.loads(text), path.parent, tuple(msg_paths)))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: it is not valid TOML: {error}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error


def _checked(config: Config) -> Config:
    """Against the sources' own tables, which import this module and are slow to load."""
    if config.fields_from("mavlink"):
        from flightwatch.sources.mavlink.custom import custom_rules

        custom_rules(config)
    for own, usual in config.ros_topics.items():
        from flightwatch.sources.ros.topics import origin_of

        if origin_of(own, config) is None:
            raise ConfigError(f"ros.topics: {usual!r} is not a topic that flightwatch reads")
    return config


def _parse(document: dict[str, Any], folder: Path, msg_paths: tuple[Path, ...]) -> Config:
    _table(document, "", ("vehicle", "mute", "sensitivity", "channels", "ros"))
    ros = _table(document.get("ros", {}), "ros", ("topics", "msg_paths"))
    vehicle = document.get("vehicle")
    return Config(
        vehicle=None if vehicle is None else _vehicle(vehicle),
        muted=_muted(document.get("mute", [])),
        sensitivity=_sensitivity(document.get("sensitivity", {})),
        custom_fields=_custom_fields(document.get("channels", {})),
        ros_topics=_ros_topics(ros.get("topics", {})),
        msg_paths=msg_paths + _msg_paths(ros.get("msg_paths", []), folder),
    )


def _vehicle(value: object) -> str:
    name = _text(value, "vehicle")
    if len(name) > 64 or len(name.splitlines()) > 1:
        raise ConfigError("vehicle must be one line of at most 64 characters")
    for letter in name:
        if not letter.isprintable():
            raise ConfigError(f"vehicle holds the invisible character U+{ord(letter):04X}; type it afresh")
    return name


def _muted(value: object) -> frozenset[str]:
    names = _texts(value, "mute")
    known = {*CHANNELS, *STREAMS, *SUBSYSTEMS, *WITNESSES}
    for name in names:
        # A custom channel need not be declared here: a CSV file's columns are custom channels too.
        if name not in known and not name.startswith(CUSTOM_PREFIX):
            raise ConfigError(f"mute: {name!r} is not a channel or a subsystem{suggestion(name, known)}")
    return frozenset(names)


def _sensitivity(value: object) -> dict[str, float]:
    factors = {}
    for name, entry in _table(value, "sensitivity", SUBSYSTEMS).items():
        factors[name] = _number(entry, f"sensitivity.{name}")
        if not 0.1 <= factors[name] <= 10:
            raise ConfigError(f"sensitivity.{name} must be from 0.1 to 10; to silence it, add it to `mute`")
    return factors


def _custom_fields(value: object) -> tuple[CustomField, ...]:
    channels = _table(value, "channels")
    if len(channels) > MAX_CUSTOM_CHANNELS:
        raise ConfigError(f"it has {len(channels)} channels, and the limit is {MAX_CUSTOM_CHANNELS}")
    fields = []
    for name, entry in channels.items():
        if not _CHANNEL_NAME.fullmatch(name):
            raise ConfigError(f"channels: {name!r} must be at most 48 letters, digits and underscores")
        origins = _table(entry, f"channels.{name}", ORIGINS)
        if not origins:
            raise ConfigError(f"channels.{name} needs at least one of {', '.join(ORIGINS)}")
        fields += [_custom_field(name, origin, origins[origin]) for origin in ORIGINS if origin in origins]
    return tuple(fields)


def _custom_field(name: str, origin: Origin, value: object) -> CustomField:
    key = f"channels.{name}.{origin}"
    entry = _table(
        {"field": value} if isinstance(value, str) else value, key, ("field", "scale", "offset", "where")
    )
    match = _FIELD.fullmatch(_text(entry.get("field"), f"{key}.field"))
    if not match:
        raise ConfigError(f'{key} must name a message and its field, as in "{_FIELD_EXAMPLES[origin]}"')
    where = tuple(
        (other, wanted if isinstance(wanted, str) else _number(wanted, f"{key}.where.{other}"))
        for other, wanted in _table(entry.get("where", {}), f"{key}.where").items()
    )
    for other, _ in where:
        if not _FIELD.fullmatch(f"{match[1]}.{other}"):
            raise ConfigError(f"{key}.where: {other!r} is not a field's name")
    scale = _number(entry.get("scale", 1), f"{key}.scale")
    offset = _number(entry.get("offset", 0), f"{key}.offset")
    return CustomField(CUSTOM_PREFIX + name, origin, match[1], match[2], scale, offset, where)


def _ros_topics(value: object) -> dict[str, str]:
    return {own: _text(usual, f"ros.topics.{own}") for own, usual in _table(value, "ros.topics").items()}


def _msg_paths(value: object, folder: Path) -> tuple[Path, ...]:
    paths = tuple(folder / name for name in _texts(value, "ros.msg_paths"))
    for path in paths:
        if not path.is_dir():
            raise ConfigError(f"ros.msg_paths: {path} is not a folder")
    return paths


def _table(value: object, key: str, allowed: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ConfigError(f"{key} must be a table, as in [{key}]")
    for name in value:
        if allowed is not None and name not in allowed:
            hint = suggestion(name, allowed) or f"; choose from {', '.join(allowed)}"
            raise ConfigError(f"{f'{key}.{name}'.lstrip('.')!r} is not a setting{hint}")
    return value


def _text(value: object, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ConfigError(f"{key} must be some text in quotes")
    return value.strip()


def _texts(value: object, key: str) -> list[str]:
    if not isinstance(value, list):
        raise ConfigError(f'{key} must be a list, as in ["one", "two"]')
    return [_text(item, f"each entry of {key}") for item in value]


def _number(value: object, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ConfigError(f"{key} must be a finite number, without quotes")
    return float(value)


def suggestion(name: str, choices: Collection[str]) -> str:
    """The end of an error message: the choice that `name` is probably a slip for, if there is one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]!r}?" if close else ""
