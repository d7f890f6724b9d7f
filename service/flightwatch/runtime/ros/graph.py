"""What the service needs of ROS, whichever the version."""

import importlib
import sys
from abc import ABC, abstractmethod
from typing import Any

from flightwatch.errors import SourceError

NODE_NAME = "flightwatch"
QUEUE_DEPTH = 2000
"""Messages of one topic that may wait to be scored."""

Received = tuple[float, str, Any]
"""(when, by the monotonic clock; its topic; the message)."""


class Graph(ABC):
    """One thread calls `topics`, `subscribe`, `advertise` and `parameters`, which can block."""

    dropped = 0

    @abstractmethod
    def topics(self) -> dict[str, str]:
        """Each topic's type. Raises OSError while the graph cannot be reached."""

    @abstractmethod
    def subscribe(self, topic: str, type_name: str) -> None:
        """Does nothing if already subscribed. Raises ImportError if the type's package is missing."""

    @abstractmethod
    def advertise(self, topic: str, message_class: type) -> Any:
        """Something with a `publish` that does not block."""

    @abstractmethod
    def parameters(self, node: str) -> dict[str, float]:
        """The numbers among a node's parameters. Empty if it does not answer."""

    @abstractmethod
    def take(self) -> list[Received]:
        """All that has come, in the order it was sent."""

    @abstractmethod
    def stamp(self) -> Any:
        """The time now, for a header."""

    @abstractmethod
    def byte(self, value: int) -> Any:
        """The value of a field of type `byte`."""

    @abstractmethod
    def close(self) -> None: ...


def message_class(type_name: str) -> type:
    """Of `package/Name` or `package/msg/Name`."""
    package, *_, name = type_name.split("/")
    found: type | None = getattr(importlib.import_module(f"{package}.msg"), name, None)
    if found is None:
        raise ImportError(f"{package} has no message {name}")
    return found


def import_client(name: str, remedy: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        python = "{}.{}".format(*sys.version_info)
        cause = str(error).splitlines()[0]
        raise SourceError(f"Python {python} cannot import {name} ({cause}): {remedy}") from error
