"""Python's values to the text that the core reads, and the core's values to Python's."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import pydantic_core
from pydantic import AnyUrl

EPOCH = datetime(1970, 1, 1)

# A subclass stands before its base.
TYPES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "float",
    Decimal: "decimal",
    str: "string",
    bytes: "binary",
    datetime: "timestamp",
    date: "date",
    time: "time",
    timedelta: "interval",
    UUID: "uuid",
}


def plain(value: object) -> Any:
    """An enum's value, a NumPy number's, or None for pandas' nulls."""
    if isinstance(value, Enum):
        return value.value
    if type(value).__name__ in {"NAType", "NaTType"}:
        return None
    return value.item() if type(value).__module__ == "numpy" and hasattr(value, "item") else value


def element_of(type_name: str) -> str | None:
    return type_name[len("array<") : -1] if type_name.startswith("array<") else None


def type_of(value: object) -> str:
    """The type of a value that has no declared one."""
    value = plain(value)
    if isinstance(value, Decimal) and isinstance(exponent := value.as_tuple().exponent, int):
        scale = max(-exponent, 0)
        return f"decimal({max(value.adjusted() + 1 + scale, scale, 1)},{scale})"
    if isinstance(value, datetime) and value.tzinfo:
        return "timestamptz"
    if isinstance(value, list | tuple) and len(kinds := {type_of(item) for item in value}) == 1:
        return f"array<{kinds.pop()}>"
    for known, name in TYPES.items():
        if isinstance(value, known):
            return name
    raise TypeError(f"SQL has no type for this {type(value).__name__}")


def may_be(value: object, type_name: str) -> bool:
    if type_name == "string":
        return isinstance(value, str | AnyUrl)
    if type_name == "binary" or isinstance(value, bytes):
        return type_name == "binary" and isinstance(value, bytes)
    if type_name == "float" and isinstance(value, int | Decimal):
        return Decimal(repr(float(value))) == value or float(value) == value
    return isinstance(value, tuple(TYPES)) and not getattr(value, "nanoseconds", 0)


def to_text(value: object, type_name: str) -> str:
    """The core judges whether it is a value of the type, and never rounds it."""
    value = plain(value)
    if type_name == "json":
        return pydantic_core.to_json(value, by_alias=True).decode()
    if (element := element_of(type_name)) and isinstance(value, list | tuple):
        return json.dumps(
            [None if plain(item) is None else to_text(item, element) for item in value]
        )
    if not may_be(value, type_name):
        raise TypeError(
            f"a value of the type {type(value).__name__} cannot be converted to {type_name} without changing it"
        )
    match value:
        case bool():
            return "true" if value else "false"
        case bytes():
            return value.hex()
        case Decimal():
            return format(value, "f")
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).isoformat()  # An old zone's offset may have seconds.
        case timedelta():
            return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
    return str(value)


def to_cell(value: object, type_name: str) -> bytes | None:
    if type(value) not in TYPES:
        value = plain(value)
    if value is None or (isinstance(value, bytes) and type_name == "binary"):
        return value
    return to_text(value, type_name).encode(errors="surrogatepass")


def exact_float(text: str) -> float:
    if Decimal(repr(float(text))) != Decimal(text):
        raise ValueError("a number in a JSON value has more digits than a float keeps")
    return float(text)


def to_timedelta(parts: tuple[int, int, int]) -> timedelta:
    months, days, microseconds = parts
    if months:
        raise ValueError("an interval has months, which a timedelta cannot hold")
    return timedelta(days=days, microseconds=microseconds)


READERS: dict[str, Callable[[Any], object]] = {
    "decimal": Decimal,
    "date": lambda days: (EPOCH + timedelta(days)).date(),
    "time": lambda micros: (EPOCH + timedelta(microseconds=micros)).time(),
    "timestamp": lambda micros: EPOCH + timedelta(microseconds=micros),
    "timestamptz": lambda micros: (EPOCH + timedelta(microseconds=micros)).replace(tzinfo=UTC),
    "interval": to_timedelta,
    "uuid": UUID,
}


def from_cells(cells: list[Any], type_name: str) -> list[Any]:
    """JSON stays text."""
    if element := element_of(type_name):
        return [None if cell is None else from_cells(cell, element) for cell in cells]
    if read := READERS.get(type_name.partition("(")[0]):
        return [None if cell is None else read(cell) for cell in cells]
    return cells
