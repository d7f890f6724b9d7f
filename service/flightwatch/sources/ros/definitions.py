"""A topic's message type: from the bag's own definition, the user's .msg files or the standard types."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from flightwatch.sources.ros.storage import Topic

Types = dict[str, Any]
"""As rosbags has them: each type's constants and fields."""

_IDL_SEPARATOR = "=" * 80 + "\nIDL: "
_LONGEST_FIXED_ARRAY = 4096
_LONGEST_DEFINITION = 1 << 18
_IDLE_TEXT = re.compile(r"""^[ \t]*(?:#|\w+[ \t]+\w+[ \t]*=).*\n?|#[^\n"']*$""", re.MULTILINE)
"""Comments and constants. They are most of a definition, and rosbags parses them slowly."""


class UndefinedType(Exception):
    """Neither the bag nor the user's folders define a message type."""


def types_of(topic: Topic, msg_paths: tuple[Path, ...]) -> Types:
    """Each topic has its own, since one bag may hold two versions of a type."""
    types = _embedded(topic.definition, topic.type) if topic.definition else _looked_up(topic.type, msg_paths)
    for _, fields in types.values():
        # rosbags writes a line of code for each element of a fixed array.
        if any(node == Nodetype.ARRAY and details[1] > _LONGEST_FIXED_ARRAY for _, (node, details) in fields):
            raise ValueError("an array in its definition is too long")
    return {**_store_types(Stores.EMPTY), **types}


@functools.lru_cache(maxsize=64)
def _embedded(definition: str, message_type: str) -> Types:
    if len(definition) > _LONGEST_DEFINITION:
        raise ValueError("its definition is too long")
    if not definition.startswith(_IDL_SEPARATOR):
        return get_types_from_msg(_IDLE_TEXT.sub("", definition), message_type)
    parts = (part.partition("\n")[2] for part in definition.split(_IDL_SEPARATOR)[1:])
    return {name: found for part in parts for name, found in get_types_from_idl(part).items()}


def _looked_up(message_type: str, msg_paths: Sequence[Path]) -> dict[str, Any]:
    # Later releases put their definitions in the bag.
    standard = _store_types(Stores.ROS2_HUMBLE)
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
def _store_types(store: Stores) -> Types:
    return get_typestore(store).fielddefs


def _msg_file(name: str, msg_paths: Sequence[Path]) -> Path:
    """One under a folder named for its package, if there are several."""
    package, short = name.partition("/")[0], name.rpartition("/")[2]
    found = [file for folder in msg_paths for file in sorted(folder.rglob("*.msg")) if file.stem == short]
    if not found:
        raise UndefinedType(name)
    return min(found, key=lambda file: package not in file.parts)
