"""The query builder. A query becomes portable SQL, and means just what that does.

Names and values stay names and values, whatever they hold: `"email"` is text, and `orders.email` or
`column("email")` is a column. A call that could only be a slip raises ValueError at once.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, Self, TypeVar

from . import _native
from ._values import element_of, to_text, type_of

Row = TypeVar("Row")
Native = TypeVar("Native")
Made = TypeVar("Made", bound="_Part[Any]")


class _Part(Generic[Native]):
    """A piece of a query, with the values of the parameters in it."""

    def __init__(self, native: Native, values: Mapping[str, object] = {}) -> None:
        self._native = native
        self._values = values

    def _then(self, method: Callable[..., Native], *arguments: object) -> Self:
        return _made(type(self), method, self, *arguments)

    def _for_each(self, method: Callable[..., Native], keys: Iterable[object]) -> Self:
        longer = self
        for key in keys:
            longer = longer._then(method, _expr(key))
        return longer


def _made(kind: type[Made], function: Callable[..., object], *arguments: object) -> Made:
    values: dict[str, object] = {}

    def unwrap(argument: object) -> object:
        if isinstance(argument, list):
            return [unwrap(item) for item in argument]
        if not isinstance(argument, _Part):
            return argument
        for name, value in argument._values.items():
            if values.setdefault(name, value) is not value and values[name] != value:
                raise ValueError(f"the parameter `{name}` has two values")
        return argument._native

    return kind(function(*map(unwrap, arguments)), values)


def _type(name: str) -> _native.Type:
    element = element_of(name)
    found = re.fullmatch(r"(\w+)(?:\((\d+), ?(\d+)\))?", element or name)
    if not found:
        raise ValueError(f"there is no type `{name}`")
    return _native.Type(found[1], int(found[2] or 38), int(found[3] or 9), element is not None)


def _expr(value: object) -> Expr:
    if isinstance(value, Expr):
        return value
    if isinstance(value, SqlQuery):
        return _made(Expr, _native.Expr, value)
    if isinstance(value, Case):
        return value.otherwise(None)
    if value is None:
        return Expr(_native.null())
    return Expr(_native.Expr(to_text(value, type_of(value)), _type(type_of(value))))


def _condition(value: object) -> Expr:
    if isinstance(value, bool):
        raise TypeError(
            "this condition is a Python bool, as `x is None` gives: use `is_null`, or `literal` for a constant"
        )
    return _expr(value)


def _operator(symbol: str, is_reflected: bool = False) -> Callable[[Expr, object], Expr]:
    return lambda a, b: _expr(b).op(symbol, a) if is_reflected else a.op(symbol, b)


class Expr(_Part[_native.Expr]):
    """A value, or a condition. `&`, `|` and `~` are AND, OR and NOT. `/` of two integers is whole."""

    def alias(self, name: str) -> Expr:
        return self._then(_native.Expr.alias, name)

    def is_null(self) -> Expr:
        return self._then(_native.Expr.is_null)

    def is_not_null(self) -> Expr:
        return self._then(_native.Expr.is_not_null)

    def is_distinct_from(self, other: object) -> Expr:
        return self._then(_native.Expr.is_distinct_from, _expr(other))

    def in_(self, values: Iterable[object] | SqlQuery[Any]) -> Expr:
        if isinstance(values, SqlQuery):
            return self._then(_native.Expr.in_query, values)
        if isinstance(values, Expr):  # A parameter that is a list.
            return self.op("=", call("any", values))
        if isinstance(values, str | bytes):
            raise TypeError("`in_` takes a list of values, or a query")
        return self._then(_native.Expr.in_list, [_expr(value) for value in values])

    def between(self, least: object, most: object) -> Expr:
        return self._then(_native.Expr.between, _expr(least), _expr(most))

    def like(self, pattern: object) -> Expr:
        return self._then(_native.Expr.like, _expr(pattern))

    def ilike(self, pattern: object) -> Expr:
        return self._then(_native.Expr.ilike, _expr(pattern))

    def op(self, symbol: str, other: object) -> Expr:
        """Any operator of portable SQL, such as `||` or `->>`."""
        return self._then(_native.Expr.op, symbol, _expr(other))

    def cast(self, type_name: str) -> Expr:
        """To a type as a contract spells it: `integer`, `decimal(18,2)`."""
        return self._then(_native.Expr.cast, _type(type_name))

    def filter(self, condition: object) -> Expr:
        """For an aggregate: only the rows for which this holds."""
        return self._then(_native.Expr.filter, _expr(condition))

    def over(
        self,
        partition_by: object = (),
        order_by: object = (),
        rows: tuple[int | None, int | None] | None = None,
    ) -> Expr:
        """Each takes one key or a list. `rows` has two offsets from the current row, or None for no bound."""
        window = _Part(_native.Window())
        for add, keys in [
            (_native.Window.partition_by, partition_by),
            (_native.Window.order_by, order_by),
        ]:
            window = window._for_each(add, keys if isinstance(keys, list | tuple) else [keys])
        if rows is not None:
            window = window._then(_native.Window.rows_between, *rows)
        return self._then(_native.Expr.over, window)

    def desc(self) -> Expr:
        return self._then(_native.Expr.desc)

    def nulls_first(self) -> Expr:
        return self._then(_native.Expr.nulls_first)

    def nulls_last(self) -> Expr:
        return self._then(_native.Expr.nulls_last)

    def __eq__(self, other: object) -> Expr:  # type: ignore[override]
        return self.is_null() if other is None else self.op("=", other)

    def __ne__(self, other: object) -> Expr:  # type: ignore[override]
        return self.is_not_null() if other is None else self.op("<>", other)

    def __invert__(self) -> Expr:
        return self._then(_native.Expr.negation)

    def __neg__(self) -> Expr:
        return self._then(_native.Expr.minus)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a SQL expression has no truth value in Python: use `&`, `|`, `~`, `in_`, `between` or `when`"
        )

    __lt__, __le__, __gt__, __ge__ = (
        _operator("<"),
        _operator("<="),
        _operator(">"),
        _operator(">="),
    )
    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)


class Case(_Part[_native.Case]):
    """With no `otherwise`, the other rows get null."""

    def when(self, condition: object, result: object) -> Case:
        return self._then(_native.Case.when, _expr(condition), _expr(result))

    def otherwise(self, result: object) -> Expr:
        return _made(Expr, _native.Case.otherwise, self, _expr(result))


class Source(_Part[_native.Source]):
    """What a query reads: a relation, or a join of several."""

    def join(self, other: RelationRef[Any], on: object) -> Source:
        return _made(Source, _native.Source.join, self, other, _expr(on))

    def left_join(self, other: RelationRef[Any], on: object) -> Source:
        return _made(Source, _native.Source.left_join, self, other, _expr(on))

    def right_join(self, other: RelationRef[Any], on: object) -> Source:
        return _made(Source, _native.Source.right_join, self, other, _expr(on))

    def full_join(self, other: RelationRef[Any], on: object) -> Source:
        return _made(Source, _native.Source.full_join, self, other, _expr(on))

    def cross_join(self, other: RelationRef[Any]) -> Source:
        return _made(Source, _native.Source.cross_join, self, other)


class RelationRef(Source, Generic[Row]):
    """An input, a CTE or a subquery. Its columns are `rows.name`, or `rows["name"]`."""

    def __getitem__(self, name: str) -> Expr:
        return _made(Expr, _native.Relation.column, self, name)

    def __getattr__(self, name: str) -> Expr:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def all(self) -> Expr:
        return _made(Expr, _native.Relation.all, self)

    def alias(self, name: str) -> RelationRef[Row]:
        """The same under another name, as a join with itself needs."""
        return _made(RelationRef, _native.Relation.alias, self, name)


class SqlQuery(_Part[_native.Query], Generic[Row]):
    """A SELECT. Each call gives a new query, and clauses may come in any order."""

    def from_(self, source: Source) -> Self:
        return self._then(_native.Query.from_, source)

    def where(self, condition: object) -> Self:
        """A second one must hold too."""
        return self._then(_native.Query.where, _condition(condition))

    def having(self, condition: object) -> Self:
        return self._then(_native.Query.having, _condition(condition))

    def group_by(self, *keys: Expr) -> Self:
        return self._for_each(_native.Query.group_by, keys)

    def order_by(self, *keys: Expr) -> Self:
        return self._for_each(_native.Query.order_by, keys)

    def distinct(self) -> Self:
        return self._then(_native.Query.distinct)

    def limit(self, count: int | Expr) -> Self:
        return self._then(_native.Query.limit, _expr(count))

    def offset(self, count: int | Expr) -> Self:
        return self._then(_native.Query.offset, _expr(count))

    def union_all(self, other: SqlQuery[Any]) -> Self:
        return self._then(_native.Query.union_all, other)

    def union(self, other: SqlQuery[Any]) -> Self:
        return self._then(_native.Query.union, other)

    def intersect(self, other: SqlQuery[Any]) -> Self:
        return self._then(_native.Query.intersect, other)

    def except_(self, other: SqlQuery[Any]) -> Self:
        return self._then(_native.Query.except_, other)

    def cte(self, name: str) -> RelationRef[Row]:
        return _made(RelationRef, _native.Query.cte, self, name)

    def recursive_cte(self, name: str, step: SqlQuery[Any]) -> RelationRef[Row]:
        """In `step`, `table(name)` is the rows of the round before."""
        return _made(RelationRef, _native.Query.recursive_cte, self, name, step)

    def alias(self, name: str) -> RelationRef[Row]:
        """A subquery in FROM. For one that is a value, see `scalar`."""
        return _made(RelationRef, _native.Query.alias, self, name)

    def scalar(self) -> Expr:
        """Of one column, and at most one row."""
        return _expr(self)

    def to_sql(self) -> str:
        return self._native.to_sql()


@dataclass(frozen=True)
class RawSqlQuery(Generic[Row]):
    """One query in an engine's own SQL. Its tables are the inputs, and `:name` is a parameter."""

    statement: str
    parameters: Mapping[str, object] = field(default_factory=dict, repr=False)


_DECLARED = object()


def parameter(name: str, value: object = _DECLARED) -> Expr:
    """A value that reaches the database apart from the SQL. By default, the step's own of that name."""
    is_own = value is _DECLARED or isinstance(value, Expr)
    return Expr(_native.parameter(name), {} if is_own else {name: value})


def select(*columns: object) -> SqlQuery[Any]:
    return _made(SqlQuery, _native.Query, [_expr(value) for value in columns])


def table(name: str) -> RelationRef[Any]:
    return RelationRef(_native.table(name))


def column(name: str) -> Expr:
    """One that only one relation has, or that `select` has named."""
    return Expr(_native.column(name))


def literal(value: object) -> Expr:
    return _expr(value)


def exists(query: SqlQuery[Any]) -> Expr:
    return _made(Expr, _native.exists, query)


def when(condition: object, result: object) -> Case:
    return Case(_native.Case()).when(condition, result)


def call(function: str, *arguments: object) -> Expr:
    """Any function of `pactline help functions`."""
    return _made(Expr, _native.call, function, [_expr(value) for value in arguments])


def count(value: Expr | None = None, *, distinct: bool = False) -> Expr:
    """The rows, or the values that are not null."""
    if value is None and not distinct:
        return Expr(_native.count_rows())
    return _made(Expr, _native.count_distinct, _expr(value)) if distinct else call("count", value)


def string_agg(text: Expr, separator: object, order_by: Expr) -> Expr:
    return _made(Expr, _native.string_agg, _expr(text), _expr(separator), _expr(order_by))


def _named(function: str) -> Callable[..., Expr]:
    return lambda *arguments: call(function, *arguments)


sum_, avg, min_, max_ = _named("sum"), _named("avg"), _named("min"), _named("max")
coalesce, nullif, round_, now = _named("coalesce"), _named("nullif"), _named("round"), _named("now")
lower, upper, trim = _named("lower"), _named("upper"), _named("trim")
length, concat = _named("length"), _named("concat")
row_number, rank, dense_rank = _named("row_number"), _named("rank"), _named("dense_rank")
lag, lead = _named("lag"), _named("lead")
