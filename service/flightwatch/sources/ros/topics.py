"""Tell from a topic's name who publishes it, and for which vehicle."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from flightwatch.config import Config
from flightwatch.sources.px4.topics import Px4Topics
from flightwatch.sources.ros.ap_dds import ApDdsTopics
from flightwatch.sources.ros.mavros import MavrosTopics
from flightwatch.sources.rules import Rule
from flightwatch.telemetry.samples import Sample


class Publisher(Protocol):
    def rules(self) -> list[Rule]: ...

    def mend(self, samples: list[Sample]) -> list[Sample]:
        """Sees all that the rules gave, in order."""


PUBLISHERS: dict[str, Callable[[], Publisher]] = {"px4": Px4Topics, "ap": ApDdsTopics, "mavros": MavrosTopics}

_PATTERNS = {
    "px4": r"(.*?)/fmu/(?:out/)?({})(?:_v\d+)?(?:/out)?",
    "ap": r"(.*?)/ap(?:/v\d+)?/({})",
    "mavros": r"(.*?)/({})",
}
_COMMON_NAMES = ("imu/", "state", "battery", "diagnostics")
"""Cameras, gimbals and ground robots publish these too."""


class Origin(NamedTuple):
    namespace: str
    publisher: str
    message: str
    """As the publisher's rules name it."""


def absolute(topic: str) -> str:
    return "/" + topic.strip("/")


@functools.cache
def _pattern(publisher: str) -> re.Pattern[str]:
    return re.compile(
        _PATTERNS[publisher].format("|".join({rule.message for rule in PUBLISHERS[publisher]().rules()}))
    )


def origin_of(topic: str, config: Config) -> Origin | None:
    remaps = {absolute(own): absolute(usual) for own, usual in config.ros_topics.items()}
    name = absolute(topic)
    if name in remaps.values() and name not in remaps:
        return None  # the user's own topic stands in for it
    for publisher in PUBLISHERS:
        if match := _pattern(publisher).fullmatch(remaps.get(name, name)):
            return Origin(match[1], publisher, match[2])
    return None


def assign_topics(topics: Iterable[str], config: Config) -> dict[str, list[str]]:
    """The topics to read for each vehicle: those of its publisher with most topics, and the user's own."""
    topics = sorted(set(topics))
    groups: dict[tuple[str, str], dict[str, Origin]] = {}
    for topic in topics:
        if origin := origin_of(topic, config):
            groups.setdefault(origin[:2], {})[topic] = origin
    certain = [key for key, group in groups.items() if _is_autopilot(group.values())]
    with_imu = [
        key for key, group in groups.items() if any(o.message.startswith("imu/data") for o in group.values())
    ]
    vehicles: dict[str, list[str]] = {}
    for key in sorted(certain or with_imu[:1], key=lambda key: -len(groups[key])):
        vehicles.setdefault(key[0].removesuffix("/mavros").strip("/") or "ros", list(groups[key]))
    if len(vehicles) == 1:  # only then is it clear whose type /diagnostics gives
        (own,) = vehicles.values()
        own += [topic for topic in topics if absolute(topic) == "/diagnostics" and topic not in own]
    custom = {absolute(field.message) for field in config.fields_from("ros")}
    for topic in topics:
        if absolute(topic) in custom:
            owners = (name for name in vehicles if absolute(topic).startswith(f"/{name}/"))
            own = vehicles.setdefault(next(owners, min(vehicles, default="ros")), [])
            own += [topic] * (topic not in own)
    return vehicles


def _is_autopilot(origins: Iterable[Origin]) -> bool:
    return any(
        origin.publisher != "mavros"
        or "mavros" in origin.namespace
        or not origin.message.startswith(_COMMON_NAMES)
        for origin in origins
    )
