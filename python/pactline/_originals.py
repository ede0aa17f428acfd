"""The cells that a `"local"` function passes on, which must arrive as they were read.

Pydantic normalizes a URL, and drops the keys that a nested model does not declare.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import AnyUrl, BaseModel

from ._contract import Contract
from ._values import TYPES, to_cell

Key = tuple[bytes | None, tuple[int, ...]]


def parsed_objects(value: object) -> Iterator[object]:
    if isinstance(value, AnyUrl | BaseModel):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from parsed_objects(item)


class Originals:
    """A cell is known by its objects, since equal ones can come from different text."""

    def __init__(self) -> None:
        self.cells: dict[Key, bytes | None] = {}
        self.objects: list[object] = []  # Kept alive, so that no other object gets an id of theirs.

    def instance(self, contract: Contract, row: Mapping[str, Any]) -> BaseModel:
        instance = contract.instance(row)
        for column in contract.columns:
            value, kind = getattr(instance, column.attribute), column.domain.type
            if type(value) not in TYPES and (objects := list(parsed_objects(value))):
                self.objects += objects
                read = to_cell(row[column.name], "string" if kind == "json" else kind)
                self.cells[to_cell(value, kind), tuple(map(id, objects))] = read
        return instance

    def to_cell(self, value: object, type_name: str) -> bytes | None:
        cell = to_cell(value, type_name)
        if type(value) in TYPES:
            return cell
        return self.cells.get((cell, tuple(map(id, parsed_objects(value)))), cell)
