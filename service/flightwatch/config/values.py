"""The kinds of value that a config file holds, and pydantic's complaints about them in a user's words."""

from collections.abc import Callable, Collection
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from flightwatch.config.settings import suggestion

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Number = Annotated[float, Field(allow_inf_nan=False)]

_WORDING = {
    **dict.fromkeys(("string_type", "string_too_short"), " must be some text in quotes"),
    **dict.fromkeys(("float_type", "finite_number"), " must be a finite number, without quotes"),
    **dict.fromkeys(("dict_type", "model_type"), " must be a table, as in [{key}]"),
    "list_type": ' must be a list, as in ["one", "two"]',
    "missing": " is missing",
}


class Table(BaseModel):
    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        """In place of `extra="forbid"`, which cannot say what the key should have been."""
        for key in value if isinstance(value, dict) else ():
            _chosen(key, cls.model_fields, "a setting")
        return value


def one_of(choices: Collection[str], what: str) -> AfterValidator:
    return AfterValidator(lambda name: _chosen(name, choices, what))


def rule(holds: Callable[[Any], object], complaint: str) -> AfterValidator:
    """`complaint` follows the setting's name."""

    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(complaint)
        return value

    return AfterValidator(check)


def first_complaint(error: ValidationError) -> str:
    first = error.errors()[0]
    path, kind = first["loc"], first["type"]
    key = ".".join(part for part in (path[:-2] if "[key]" in path else path) if isinstance(part, str))
    key = key if key.isprintable() else repr(key)
    if kind != "value_error":
        each = "each entry of " if path and isinstance(path[-1], int) else ""
        return each + key + _WORDING.get(kind, ": {msg}").format(key=key, msg=first["msg"])
    complaint = str(first["ctx"]["error"])
    if "[key]" in path and complaint.startswith("must"):
        complaint = f"{first['input']!r} {complaint}"
    is_about_a_name = complaint.startswith(("'", '"'))
    return (": " if is_about_a_name else " ").join(filter(None, (key, complaint)))


def _chosen(name: str, choices: Collection[str], what: str) -> str:
    if name not in choices:
        hint = suggestion(name, choices) or f"; choose from {', '.join(choices)}"
        raise ValueError(f"{name!r} is not {what}{hint}")
    return name
