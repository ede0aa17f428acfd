"""SQL, the builder, and the functions that stand in for them."""

import traceback
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Final

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from items import Item, copying, failure, fill, in_memory, on, renaming
from pydantic import AfterValidator

from pactline import (
    DataContractModel,
    Extract,
    Input,
    Load,
    Memory,
    Output,
    Parameter,
    Pipeline,
    SqlStep,
    Transformation,
    sql,
)

ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": "a"}, {"id": 3, "name": "b"}]
EVERY_KIND = {
    "sql": "select id, 'sql' || :suffix as name from items",
    "polars": lambda items, suffix: items.with_columns(name=pl.lit("polars" + suffix)),
    "pandas": lambda items, suffix: items.assign(name="pandas" + suffix).set_index("id"),
    "local": lambda items, suffix: (Item(id=item.id, name="local" + suffix) for item in items),
}


def test_sql_wins_where_it_can_run(db):
    fill(db)
    assert renaming(**EVERY_KIND).run(on(db, dataframe_engine="polars")).rows_transferred == 0
    assert db.dump("target") == "1:sql! 2:sql!"


@pytest.mark.parametrize("engine", ["polars", "pandas", "local"])
def test_the_profile_chooses_the_fallback(db, engine):
    fill(db)
    plan = renaming(**EVERY_KIND).plan(
        on(db, dataframe_engine=engine, sql_pushdown="disabled"), parameters={"suffix": "?"}
    )
    assert [fallback["native"] for fallback in plan.fallbacks if fallback["node"] == "renamed"] == [
        True
    ]
    plan.run()
    assert db.dump("target") == f"1:{engine}? 2:{engine}?"


def test_a_missing_engine_is_a_mistake():
    pipeline = renaming(polars=EVERY_KIND["polars"])
    (found,) = pipeline.validate_profile(in_memory(ROWS, dataframe_engine="pandas")).diagnostics
    assert found.message == "Rename has no implementation in SQL or pandas"
    assert Path(found.file).name == "items.py"


@pytest.mark.parametrize(
    ("result", "says"),
    [
        (pl.DataFrame({"id": [0, 1], "name": "a"}), "id.gt (1 row)"),
        (pl.DataFrame({"id": [1.5], "name": "a"}), "id.type (1 row)"),
        (pl.DataFrame({"id": [1]}), "`name`"),
        (pd.DataFrame({"id": [1.0, None], "name": "a"}), "id.not_null (1 row)"),
        (pl.DataFrame({"id": [1], "name": [{"a": 1}]}), "no contract has a type"),
        (None, "and not NoneType"),
    ],
    ids=["rule", "fraction", "column", "nan", "struct", "none"],
)
def test_a_result_is_checked(sqlite, result, says):
    assert says in str(failure(renaming(polars=lambda: result).run, on(sqlite, ROWS)))
    assert sqlite.tables() == []


def test_a_failure_has_the_users_traceback():
    def divide_by_nothing(items):
        yield from items
        yield 1 / 0

    error = failure(renaming(local=divide_by_nothing).run, in_memory(ROWS))
    assert (error.diagnostics[0].code, error.report.status) == ("PMEXEC111", "failed")
    assert "yield 1 / 0" in "".join(traceback.format_exception(error))


def test_many_rows_cross_in_pieces():
    frame = pl.select(id=pl.int_range(1, 300_001)).with_columns(name=pl.col("id").cast(pl.String))

    def lazily(items: pl.LazyFrame):
        return items.filter(pl.col("id") % 2 == 0)

    rows = renaming(polars=lazily).run(in_memory(pa.table(frame).slice(1))).outputs["out"]
    assert rows.to_polars().sort("id").equals(frame.filter(pl.col("id") % 2 == 0))


def test_a_stream_that_can_be_read_once_is_not_read_as_empty():
    profile = in_memory(pa.table(pl.DataFrame(ROWS)).to_reader())
    assert "only once" in str(failure(copying(Item).run, profile))


def test_a_function_with_two_outputs_runs_once():
    calls = []

    class Split(Transformation):
        items: Input[Item]
        odd: Output[Item]
        even: Output[Item]

    @Split.implementation("local")
    def split(items):
        calls.append(1)
        return {"even": [i for i in items if i.id % 2 == 0], "odd": [i for i in items if i.id % 2]}

    class Splitting(Pipeline):
        given = Extract("in", Item)
        parts = Split.step(items=given)
        out = Load(parts.odd, "out")
        other = Load(parts.even, "other")

    outputs = Splitting.run(in_memory(ROWS).with_bindings({"other": Memory()})).outputs
    assert (len(outputs["out"]), outputs["other"].to_tuples(), calls) == (2, [(2, "a")], [1])


def test_each_step_builds_its_own_query():
    class Keep(Transformation):
        items: Input[Item]
        above: Parameter[bool]
        ids: Parameter[list[int]] = [1, 2, 3]
        result: Output[Item]

    @Keep.implementation("sql")
    def keep(items, above):
        middle = sql.parameter("middle", Decimal("1.5"))
        return (
            sql.select(items.all())
            .from_(items)
            .where(
                (items.id > middle if above else items.id < middle)
                & items.id.in_(sql.parameter("ids"))
            )
        )

    class Both(Pipeline):
        given = Extract("in", Item)
        low = Keep.step(items=given, above=False)
        high = Keep.step(items=given, above=True, ids=[3])

    ids = [
        [row[0] for row in Both.fetch(step, in_memory(ROWS)).to_tuples()]
        for step in [Both.low, Both.high]
    ]
    assert ids == [[1], [3]]


def test_raw_sql_runs_where_it_is_allowed(db):
    fill(db)
    pipeline = renaming(sql=EVERY_KIND["sql"])
    register = pipeline.renamed._transformation.implementation("sql-raw", dialects={db.engine})
    register(
        lambda suffix: sql.RawSqlQuery(
            "select id, :suffix as name from items where id = :one", {"suffix": suffix, "one": 1}
        )
    )
    pipeline.run(on(db))
    assert db.dump("target") == "1:sql! 2:sql!"
    pipeline.run(on(db, allow_raw_sql=True))
    assert db.dump("target") == "1:!"


t = sql.table("t")
other = t.alias("other")
ODD = "x'); drop table t; -- \" :p"
QUERIES = {
    "logic": (
        sql.select(t.id)
        .from_(t)
        .where(~(t.id == 1) & ((t.name == "b") | t.id.in_([2])))
        .order_by(t.id.desc()),
        [(3,), (2,)],
    ),
    "arithmetic": (
        sql.select((10 - (t.id - 1) * 2).alias("n"), (t.id / 2).alias("half"))
        .from_(t)
        .where(t.id == 3),
        [(6, 1)],
    ),
    "groups": (
        sql.select(t.name, sql.count().filter(t.id > 1).alias("n"))
        .from_(t)
        .group_by(t.name)
        .having(sql.count(t.id, distinct=True) > 1),
        [("a", 1)],
    ),
    "joins": (
        sql.select(t.id)
        .from_(t.left_join(other, on=other.id == t.id + 1))
        .where(other.id.is_null()),
        [(3,)],
    ),
    "windows": (
        sql.select(sql.sum_(t.id).over(t.name, t.id, rows=(None, 0)).alias("n"))
        .from_(t)
        .order_by(t.id),
        [(1,), (3,), (3,)],
    ),
    "cases": (
        sql.select(sql.when(t.id == 1, "one").otherwise(None).alias("n"))
        .from_(t)
        .order_by(t.id)
        .limit(2),
        [("one",), (None,)],
    ),
    "sets": (
        sql.select(t.id)
        .from_(t)
        .except_(
            sql.select(other.id).from_(other).where(other.id < sql.select(sql.max_(t.id)).from_(t))
        ),
        [(3,)],
    ),
    "text": (
        sql.select(
            sql.literal(ODD).alias(ODD), (t.id.cast("decimal(4,1)") * Decimal("0.25")).alias("n")
        )
        .from_(t)
        .where(t.id == 1),
        [(ODD, Decimal("0.25"))],
    ),
}


@pytest.mark.parametrize("name", QUERIES)
def test_the_builder(name):
    class Asking(Pipeline):
        t = Extract("in", Item)
        answer = SqlStep(QUERIES[name][0])

    assert Asking.fetch("answer", in_memory(ROWS)).to_tuples() == QUERIES[name][1]


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (lambda items: sql.select(items.id, items.nmae).from_(items), "did you mean `name`?"),
        (
            lambda items: sql.select(items.all()).from_(items).where(1 < items.id < 3),
            "has no truth value in Python",
        ),
        (
            lambda items: sql.select(sql.count()).from_(items).group_by("name"),
            "is a value, and not a column",
        ),
        (
            lambda items, suffix: sql.select(sql.parameter("suffix", suffix * 2)).from_(items),
            "has two values",
        ),
        (lambda: None, "must return a query"),
    ],
)
def test_a_slip_in_a_query_is_found_offline(body, says):
    report = renaming(sql=body).validate()
    assert not report.valid
    assert says in str(report)
    assert Path(report.diagnostics[0].file).name == "items.py"


def test_a_slip_in_a_class_is_raised_where_it_stands():
    rename = renaming().renamed._transformation
    slips = {
        "no input or parameter `itmes`": lambda: rename.step(itmes=None),
        "no input or parameter `rows`": lambda: rename.implementation("polars")(lambda rows: rows),
        "no input or parameter `sufix`": lambda: rename.implementation("local")(
            lambda sufix="": []
        ),
        "a stray comma": lambda: type("Comma", (Pipeline,), {"given": (Extract("in", Item),)}),
        "must be like": lambda: type(
            "Odd", (Pipeline,), {"__annotations__": {"a": Item}, "a": Extract("in")}
        ),
        "no output `results`": lambda: rename.step().results,
        "must be an Input": lambda: type(
            "Bare", (Transformation,), {"__annotations__": {"least": int}}
        ),
        "a method of every pipeline": lambda: type(
            "Hiding", (Pipeline,), {"plan": Extract("in", Item)}
        ),
    }
    for says, slip in slips.items():
        with pytest.raises((TypeError, AttributeError), match=says):
            slip()


def test_a_subclass_replaces_a_node():
    class Loose(DataContractModel):
        id: int
        name: str

    class Lenient(copying(Item)):
        given: "Extract[Loose]" = Extract("in")

    assert Lenient.run(in_memory([{"id": 0, "name": "a"}])).outputs["out"].to_tuples() == [(0, "a")]


def test_inheritance_is_pythons():
    base = copying(Item)

    class Empty(base):
        pass

    class Changed(base):
        given = Extract("other", Item)

    class More:
        more = Load(base.given, "more")

    class Joined(More, Empty, Changed):
        out = None

    profile = in_memory(ROWS).with_bindings({"other": ROWS[:1], "more": Memory()})
    assert {name: len(rows) for name, rows in Joined.run(profile).outputs.items()} == {"more": 1}


def test_a_wrapped_annotation_is_still_a_contract():
    class Few(Item):
        contract_config = {"checks": {"few": "id < 3"}}

    class Strict(copying(Item)):
        out: Final[Load[Few]]

    assert failure(Strict.run, in_memory(ROWS)).diagnostics[0].rules == {"few": 1}


def test_a_function_gets_the_value_that_sql_does():
    class Scale(Transformation):
        cents: Parameter[Annotated[int, AfterValidator(lambda euros: euros * 100)]] = 1
        result: Output[Item]

    Scale.implementation("sql")("select :cents as id, 'a' as name")
    Scale.implementation("local")(lambda cents: [Item(id=cents, name="a")])

    class Scaling(Pipeline):
        scaled = Scale.step(cents=2)

    for pushdown in ["automatic", "disabled"]:
        assert Scaling.fetch("scaled", in_memory([], sql_pushdown=pushdown)).to_tuples() == [
            (200, "a")
        ]
