"""The user's settings, from one TOML file."""

from collections.abc import Sequence
from pathlib import Path

from flightwatch.config.settings import ORIGINS, WITNESSES, Config, CustomField, Origin, suggestion
from flightwatch.errors import ConfigError

__all__ = ["ORIGINS", "WITNESSES", "Config", "CustomField", "Origin", "load_config", "suggestion"]

_MAX_FILE_BYTES = 1 << 20


def load_config(path: Path | None, msg_paths: Sequence[Path] = ()) -> Config:
    """With no `path`, the defaults. `msg_paths` come before any that the file names."""
    if path is None:
        return Config(msg_paths=tuple(msg_paths))
    # Importing pydantic would slow every start that has no config file.
    import tomli

    from flightwatch.config.schema import validate

    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise ConfigError("it is over 1 MB, too large for a config file")
        return validate(tomli.loads(text), path.parent, tuple(msg_paths))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: it is not valid TOML: {error}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error
