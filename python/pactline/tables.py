"""Rows that have left the core, and rows on their way in."""

import html
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from . import _native
from ._contract import Column, Contract
from ._values import from_cells, to_cell

if TYPE_CHECKING:
    import pandas
    import polars

BATCH_ROWS = 2048
SHOWN_ROWS = 20

CellWriter = Callable[[object, str], bytes | None]


class Table:
    """Checked rows. Any Arrow library can read it. Two are equal if their rows are, in any order."""

    def __init__(self, rows: _native.Rows, contract: Contract | None = None) -> None:
        self._rows = rows
        self._contract = contract

    @property
    def columns(self) -> list[str]:
        return self._rows.names

    def __len__(self) -> int:
        return len(self._rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.to_arrow()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """With Arrow's types, since NumPy's have no null integer and no decimal."""
        import pandas
        import pyarrow

        frame: pandas.DataFrame = pyarrow.table(self).to_pandas(types_mapper=pandas.ArrowDtype)
        return frame

    def to_tuples(self) -> list[tuple[Any, ...]]:
        return list(self._tuples())

    def to_dicts(self) -> list[dict[str, Any]]:
        names = self.columns
        return [dict(zip(names, row, strict=True)) for row in self._tuples()]

    def to_models(self) -> list[Any]:
        """Instances of the rows' contract."""
        if self._contract is None:
            raise TypeError("these rows have no model: use `to_dicts`")
        return [self._contract.instance(row) for row in self.to_dicts()]

    def _tuples(self) -> Iterator[tuple[Any, ...]]:
        for batch in range(self._rows.batch_count):
            yield from zip(
                *map(from_cells, self._rows.columns(batch), self._rows.types), strict=True
            )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        mine, theirs = (Counter(map(hashable, table._tuples())) for table in (self, other))
        return self.columns == other.columns and mine == theirs

    def __repr__(self) -> str:
        return f"Table({len(self):,} rows of {', '.join(self.columns)})"

    def _repr_html_(self) -> str:
        shown = itertools.islice(self._tuples(), SHOWN_ROWS)
        return html_table(self.columns, shown) + f"<p>Rows: {len(self):,}</p>"


def hashable(value: object) -> object:
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    return "NaN" if value != value else value


def html_table(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        texts = ("" if cell is None else html.escape(str(cell)) for cell in cells)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts)
            + "</tr>"
        )

    return f"<table>{line('th', heads)}{''.join(line('td', row) for row in rows)}</table>"


def is_lazy(rows: object) -> bool:
    return "polars" in sys.modules and isinstance(rows, sys.modules["polars"].LazyFrame)


def is_rows(rows: object) -> bool:
    return is_lazy(rows) or hasattr(rows, "__arrow_c_stream__") or isinstance(rows, list | tuple)


def packed(
    rows: Any, columns: Sequence[Column], forbids_extra: bool, write: CellWriter = to_cell
) -> Iterator[bytes]:
    """A data frame, an Arrow stream, or models or dicts with these columns. There is one piece at least."""
    if is_lazy(rows):
        rows = rows.collect()
    if getattr(rows, "empty", False) is True and len(
        rows.columns
    ):  # pandas then guesses each type.
        yield _native.pack_texts([str(name) for name in rows.columns], [[] for _ in rows.columns])
        return
    if hasattr(rows, "__arrow_c_stream__"):
        yield from _native.ArrowPacker(rows.__arrow_c_stream__())
        return
    if isinstance(rows, str | bytes | Mapping | BaseModel) or not isinstance(rows, Iterable):
        raise TypeError(
            f"rows must be a data frame, or a list of models or dicts, and not {type(rows).__name__}"
        )
    names = [column.name for column in columns]
    yield _native.pack_texts(names, [[] for _ in columns])
    rest = iter(rows)
    while batch := list(itertools.islice(rest, BATCH_ROWS)):
        if forbids_extra:
            refuse_extra_keys(batch, names)
        yield _native.pack_texts(names, [cells_of(batch, column, write) for column in columns])


def refuse_extra_keys(rows: list[Any], names: list[str]) -> None:
    """Only the contract's columns of a dict reach the core, which checks those of a frame."""
    for row in rows:
        if isinstance(row, Mapping) and (extra := row.keys() - names):
            raise TypeError(f"a row has `{min(map(str, extra))}`, and its model forbids extra keys")


def cells_of(rows: list[Any], column: Column, write: CellWriter) -> list[bytes | None]:
    try:
        values = [
            row[column.name] if isinstance(row, Mapping) else getattr(row, column.attribute)
            for row in rows
        ]
    except (KeyError, AttributeError):
        raise TypeError(f"a row has no `{column.name}`") from None
    try:
        return [write(value, column.domain.type) for value in values]
    except TypeError as error:
        raise TypeError(f"in `{column.name}`, {error}") from None
