"""The user's own channels, from any field of any MAVLink message."""

from flightwatch.config import Config, suggestion
from flightwatch.errors import ConfigError
from flightwatch.sources.mavlink.frames import MESSAGES, layout_of
from flightwatch.sources.rules import Rule, custom_rule


def custom_rules(config: Config) -> list[Rule]:
    """Refuses a message or a field that MAVLink does not have."""
    rules = []
    for custom in config.fields_from("mavlink"):
        rule = custom_rule(custom)
        key = f"channels.{custom.stream.partition('.')[2]}.mavlink"
        if rule.message not in MESSAGES:
            raise ConfigError(
                f"{key}: there is no message {rule.message}{suggestion(rule.message, MESSAGES)}"
            )
        columns = layout_of(rule.message).columns
        for field in [custom.path, *dict(custom.where)]:
            if field not in columns:
                raise ConfigError(f"{key}: {rule.message} has no field {field!r}{suggestion(field, columns)}")
        if columns[custom.path][1].endswith("s"):
            raise ConfigError(f"{key}: {rule.message}.{custom.path} is text, not a number")
        rules.append(rule)
    return rules
