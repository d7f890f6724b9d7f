"""What a config file may hold."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationError, ValidationInfo, WrapValidator

from flightwatch.config.build import Build
from flightwatch.config.settings import ORIGINS, WITNESSES, Config, CustomField, suggestion
from flightwatch.config.values import Number, Table, Text, first_complaint, one_of, rule
from flightwatch.errors import ConfigError
from flightwatch.telemetry.streams import CHANNELS, CUSTOM_PREFIX, MAX_CUSTOM_CHANNELS, STREAMS, SUBSYSTEMS

_FIELD_EXAMPLES = {
    "mavlink": "GENERATOR_STATUS.bus_voltage",
    "ros": "/generator/state.voltage",
    "ulog": "generator_status.bus_voltage",
    "dataflash": "GEN.Volt",
}
_PATH = re.compile(r"\w+(?:\[\d{1,4}\])?(?:\.\w+(?:\[\d{1,4}\])?)*", re.ASCII)
_FIELD = re.compile(rf"[\w/]+\.{_PATH.pattern}", re.ASCII)
_CHANNEL_NAME = re.compile(r"\w{1,48}", re.ASCII)


def _vehicle_name(name: str) -> str:
    if len(name) > 64 or len(name.splitlines()) > 1:
        raise ValueError("must be one line of at most 64 characters")
    for letter in name:
        if not letter.isprintable():
            raise ValueError(f"holds the invisible character U+{ord(letter):04X}; type it afresh")
    return name


def _mutable(name: str) -> str:
    known = {*CHANNELS, *STREAMS, *SUBSYSTEMS, *WITNESSES}
    # A custom channel need not be declared here: a CSV file's columns are custom channels too.
    if name not in known and not name.startswith(CUSTOM_PREFIX):
        raise ValueError(f"{name!r} is not a channel or a subsystem{suggestion(name, known)}")
    return name


def _field_name(name: str) -> str:
    if not _PATH.fullmatch(name):
        raise ValueError(f"{name!r} is not a field's name")
    return name


_TextOrNumber = Annotated[
    Number, WrapValidator(lambda value, check: value if isinstance(value, str) else check(value))
]


class _Source(Table):
    field: Text
    scale: Number = 1.0
    offset: Number = 0.0
    where: dict[Annotated[str, AfterValidator(_field_name)], _TextOrNumber] = {}


def _names_a_field(source: _Source, info: ValidationInfo) -> _Source:
    if not _FIELD.fullmatch(source.field):
        raise ValueError(
            f'must name a message and its field, as in "{_FIELD_EXAMPLES[str(info.field_name)]}"'
        )
    return source


_FieldOrSource = Annotated[
    _Source,
    BeforeValidator(lambda value: {"field": value} if isinstance(value, str) else value),
    AfterValidator(_names_a_field),
]


class _Channel(Table):
    mavlink: _FieldOrSource | None = None
    ros: _FieldOrSource | None = None
    ulog: _FieldOrSource | None = None
    dataflash: _FieldOrSource | None = None


class _Ros(Table):
    topics: dict[str, Text] = {}
    msg_paths: list[Text] = []


_Sensitivity = dict[
    Annotated[str, one_of(SUBSYSTEMS, "a subsystem")],
    Annotated[
        Number, rule(lambda x: 0.1 <= x <= 10, "must be from 0.1 to 10; to silence it, add it to `mute`")
    ],
]
_Channels = Annotated[
    dict[
        Annotated[str, rule(_CHANNEL_NAME.fullmatch, "must be at most 48 letters, digits and underscores")],
        Annotated[
            _Channel, rule(lambda x: x.model_fields_set, f"needs at least one of {', '.join(ORIGINS)}")
        ],
    ],
    rule(lambda x: len(x) <= MAX_CUSTOM_CHANNELS, f"are too many: the limit is {MAX_CUSTOM_CHANNELS}"),
]


class _File(Table):
    vehicle: Annotated[Text, AfterValidator(_vehicle_name)] | None = None
    mute: list[Annotated[Text, AfterValidator(_mutable)]] = []
    sensitivity: _Sensitivity = {}
    channels: _Channels = {}
    ros: _Ros = _Ros()
    build: Build = Build()


def validate(document: dict[str, Any], folder: Path, msg_paths: tuple[Path, ...]) -> Config:
    try:
        file = _File.model_validate(document)
    except ValidationError as error:
        raise ConfigError(first_complaint(error)) from error
    own_paths = [folder / name for name in file.ros.msg_paths]
    for path in own_paths:
        if not path.is_dir():
            raise ConfigError(f"ros.msg_paths: {str(path)!r} is not a folder")
    custom_fields = []
    for name, channel in file.channels.items():
        for origin in ORIGINS:
            if source := getattr(channel, origin):
                message, _, field = source.field.partition(".")
                where = tuple(source.where.items())
                custom_fields.append(
                    CustomField(
                        CUSTOM_PREFIX + name, origin, message, field, source.scale, source.offset, where
                    )
                )
    return Config(
        vehicle=file.vehicle,
        muted=frozenset(file.mute),
        sensitivity=file.sensitivity,
        custom_fields=tuple(custom_fields),
        ros_topics=file.ros.topics,
        msg_paths=(*msg_paths, *own_paths),
        facts=file.build.facts(),
    )
