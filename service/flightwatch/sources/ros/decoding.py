"""Decode a topic's bytes with the bag's own definition, the user's .msg files or the standard types."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from flightwatch.sources.ros.storage import Topic

_IDL_SEPARATOR = "=" * 80 + "\nIDL: "
_LONGEST_FIXED_ARRAY = 4096


class UndefinedType(Exception):
    """Neither the bag nor the user's folders define a message type."""


@functools.lru_cache(maxsize=64)
def decoder(topic: Topic, msg_paths: Sequence[Path]) -> Callable[[bytes], Any]:
    """Each topic has a store of its own, since one bag may hold two versions of a type."""
    types = _embedded(topic) if topic.definition else _looked_up(topic.type, msg_paths)
    for _, fields in types.values():
        # rosbags writes a line of code for each element of a fixed array.
        if any(node == Nodetype.ARRAY and details[1] > _LONGEST_FIXED_ARRAY for _, (node, details) in fields):
            raise ValueError("an array in its definition is too long")
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return functools.partial(
        store.deserialize_ros1 if topic.is_ros1 else store.deserialize_cdr, typename=topic.type
    )


def _embedded(topic: Topic) -> dict[str, Any]:
    if not topic.definition.startswith(_IDL_SEPARATOR):
        return get_types_from_msg(topic.definition, topic.type)
    parts = (part.partition("\n")[2] for part in topic.definition.split(_IDL_SEPARATOR)[1:])
    return {name: found for part in parts for name, found in get_types_from_idl(part).items()}


def _looked_up(message_type: str, msg_paths: Sequence[Path]) -> dict[str, Any]:
    # Later releases put their definitions in the bag.
    standard = _standard_types()
    types: dict[str, Any] = {}
    needed = [message_type]
    while needed:
        name = needed.pop()
        if name in types:
            continue
        if name in standard:
            types[name] = standard[name]
        else:
            types[name] = get_types_from_msg(_msg_file(name, msg_paths).read_text("utf-8-sig"), name)[name]
        for _, (node, details) in types[name][1]:
            kind, nested = details[0] if node in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (node, details)
            if kind == Nodetype.NAME:
                needed.append(nested)
    return types


@functools.cache
def _standard_types() -> dict[str, Any]:
    return get_typestore(Stores.ROS2_HUMBLE).fielddefs


def _msg_file(name: str, msg_paths: Sequence[Path]) -> Path:
    """One under a folder named for its package, if there are several."""
    package, short = name.partition("/")[0], name.rpartition("/")[2]
    found = [file for folder in msg_paths for file in sorted(folder.rglob("*.msg")) if file.stem == short]
    if not found:
        raise UndefinedType(name)
    return min(found, key=lambda file: package not in file.parts)
