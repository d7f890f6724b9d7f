"""Errors that a user can put right. Each message is one line that names the cause."""


class FlightwatchError(Exception):
    """Bad input or usage: the command prints the message and exits with status 2."""


class SourceError(FlightwatchError):
    """A recording or a link cannot be read."""


class BundleError(FlightwatchError):
    """A model bundle is missing, damaged or too new."""


class ConfigError(FlightwatchError):
    """The config file is wrong."""
