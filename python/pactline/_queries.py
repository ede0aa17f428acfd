"""The SQL of one step. Its functions see the step's own values, so another step's may differ."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from . import sql
from ._places import Mistake, Place, sql_text
from ._values import plain
from .transformations import Implementation, Transformation


def by_output(result: Any, outputs: list[str]) -> list[Any]:
    """What an implementation returned, in the order of the outputs."""
    if isinstance(result, Mapping) and set(result) == set(outputs):
        return [result[name] for name in outputs]
    if len(outputs) > 1:
        raise TypeError(f"it must return a dict with the keys: {', '.join(outputs)}")
    return [result]


class Queries:
    def __init__(self, transformation: type[Transformation], values: Mapping[str, object]) -> None:
        self.transformation = transformation
        self.values = values
        self.more_values: dict[str, object] = {}
        """Of parameters that only a query has."""
        portable = transformation._implementations.get("sql")
        self.portable = self.build(portable) if portable else None
        self.raw = {
            dialect: self.build(raw) for dialect, raw in sorted(transformation._raw_sql.items())
        }

    def build(self, implementation: Implementation) -> dict[str, object]:
        ports = self.transformation._ports
        tables = {name: partial(sql.table, name) for name in ports.inputs}
        values = {name: partial(self.argument, name) for name in ports.parameters}
        try:
            queries = by_output(implementation.call({**tables, **values}), list(ports.outputs))
            texts = [self.text_of(query, implementation.at) for query in queries]
        except Exception as error:
            message = (
                f"the SQL of {self.transformation.__name__} failed: {type(error).__name__}: {error}"
            )
            raise Mistake(message, "fix that function", implementation.at) from error
        return dict(zip(ports.outputs, texts, strict=True))

    def argument(self, name: str) -> object:
        return self.values[name] if name in self.values else sql.parameter(name)

    def text_of(self, query: object, at: Place) -> object:
        match query:
            case str():
                return sql_text(query, at)
            case sql.SqlQuery():
                self.keep(query._values)
                return sql_text(query.to_sql(), at)
            case sql.RawSqlQuery():
                self.keep(
                    {k: v for k, v in query.parameters.items() if not isinstance(v, sql.Expr)}
                )
                return sql_text(query.statement, at)
        raise TypeError(f"it must return a query or its text, and not {type(query).__name__}")

    def keep(self, bound: Mapping[str, object]) -> None:
        for name, value in bound.items():
            is_declared = name in self.transformation._ports.parameters
            known = (
                self.values.get(name) if is_declared else self.more_values.setdefault(name, value)
            )
            if known is not value and plain(known) != plain(value):
                raise ValueError(
                    f"the parameter `{name}` has two values: give this one another name"
                )
