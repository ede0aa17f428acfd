"""Queries that once had a wrong answer. The right one is that of PostgreSQL, asked through psql."""

import statistics
from decimal import Decimal, InvalidOperation

import pytest
from odcs_files import as_csv
from projects import Project, nullable, sink

ENGINES = ["sqlite", "duckdb", "postgresql"]
ROWS = [
    [1, 1, 1, 10, "19.99", "19.99", 1e12 + 1, '{"a": [10, {"b": "x"}], "0": "zero"}'],
    [2, 1, 0, 15, "5", "5", 1e12 + 2, '["p", "q"]'],
    [3, 1, 0, None, "100", "100", 1e12 + 4, '"scalar"'],
    [4, 2, 32767, 2**31 - 1, "-0.50", "-0.5", -1e15, "null"],
    [5, 2, 32767, 2**31 - 2, "0", "0", -1e15 - 2, None],
    [6, None, None, None, None, None, None, "{}"],
]
COLUMNS = {
    "id": ("integer", "bigint"),
    "g": ("integer", "bigint"),
    "a": ("int16", "smallint"),
    "b": ("int32", "integer"),
    "price": ("decimal(6,2)", "numeric(6,2)"),
    "n": ("decimal", "numeric"),
    "x": ("float", "float8"),
    "j": ("json", "jsonb"),
}
CONTRACT = nullable(**{name: own for name, (own, _) in COLUMNS.items()})
CONTRACT["columns"]["id"] = "integer"


@pytest.fixture(scope="module")
def databases(make_database, tmp_path_factory):
    """Each has the table `t`. The one named `oracle` was filled without Pactline."""
    made = {engine: make_database(engine) for engine in ENGINES}
    loader = Project(tmp_path_factory.mktemp("loader"))
    loader.define(
        contracts={"Row": CONTRACT},
        pipeline={"raw": {"extract": "in", "contract": "Row"}}
        | {engine: {"load": engine, "from": "raw"} for engine in ENGINES},
        assets={"in": {"path": "in.csv"}}
        | {engine: sink("t", engine, decimals="text") for engine in ENGINES},
        resources=made,
    )
    loader.run(as_csv(COLUMNS, ROWS))
    oracle = make_database("postgresql")
    columns = ", ".join(f"{name} {stored}" for name, (_, stored) in COLUMNS.items())
    cells = [["null" if cell is None else f"'{cell}'" for cell in row] for row in ROWS]
    values = ", ".join(f"({', '.join(row)})" for row in cells)
    oracle.run(f"create table t ({columns}); insert into t values {values}")
    return made | {"oracle": oracle}


def comparable(rows):
    """Numbers to six places. A query marks a number's text with `#`, to have it compared whole."""

    def cell(text):
        try:
            return text and f"{round(Decimal(text), 6).normalize():f}"
        except InvalidOperation:
            return text

    return sorted((tuple(map(cell, row)) for row in rows), key=str)


QUERIES = {
    "narrow_sums": "select g, sum(a) / count(*) as p, sum(b) / 2 as q, sum(id) / 4 as r,"
    " avg(b) as s, sum(a + b::bigint) / 2 as u, sum(id::int) / 4 as v, sum(distinct a) / 2 as w,"
    " sum(b)::numeric / 2 as y from t group by g",
    "using_two_widths": "select sum(a) / 11 as v from t join (select id as a from t) u using (a)",
    "trimmed_json": "select '#' || to_jsonb(trim_scale(n))::text as v from t",
    "sums_of_literals": "select 100 * sum(case when id = 1 then 1 else 0 end) / count(*) as p,"
    " sum(length(id::text)) / 4 as q, sum(3000000000) / 7 as r, sum((id > 1)::int) / 2 as s,"
    " sum(coalesce(a, 0)) / 4 as u, sum(a * 2) / 4 as v, sum(coalesce(a, id)) / 4 as w,"
    " sum(-a) / 2 as y, sum(a % 5) / 2 as z, sum(position('1' in id::text)) / 2 as o from t",
    "sums_of_sums": "select sum(s) / 2 as p, sum(c) / 4 as q, sum(m) / 5 as r from"
    " (select sum(a) as s, count(*) as c, max(a) as m from t group by g) u",
    "window_sums": "select id, sum(a) over (order by id) / 2 as p from t",
    "sum_of_a_union": "select sum(v) / 7 as p from (select a as v from t union all select 2) u",
    "decimal_text": "select id, '#' || price as p, '#' || trim_scale(n) as q,"
    " '#' || trim_scale(price) as r, '#' || round(n, 1) as s, md5((price * price)::text) as u,"
    " '#' || trim_scale(b) as v, concat('#', price + 1, n::numeric(8,3)) as w from t",
    "count_filter": "select t.id, count(u.id) filter (where t.id > 1) as p,"
    " count(t.id) filter (where u.id is null) as q from t left join t u on u.id = t.id + 3"
    " group by t.id",
    "outer_count_filter": "select id, (select count(t.id) filter (where u.id > t.id) from t u)"
    " as p, (select count(t.b) filter (where u.id > 2) from t u) as q from t",
    "two_names": "select p, q, count(*) as n from (select g as p, g as q from t) u group by p, q",
    "two_names_in_sets": "select p, q, count(*) as n from (select g as p, g as q from t) u"
    " group by grouping sets ((p), (q))",
    "subscripts": "select id, j['a'][1]['b']::text as p, j[0]::text as q, j['0']::text as r,"
    " j[-1]::text as s, j['a']['0']::text as u, j['-1']::text as v from t",
    "guard": "select id from t where a <> 0 and 10 / a in (select b from t)",
    "statistics": "select g, var_samp(x) as p, stddev_pop(x) as q, corr(x, id) as r,"
    " var_pop(x) filter (where id > 1) as s from t group by g",
    "moving_variance": "select id, var_pop(x) over (partition by g order by id rows 1 preceding)"
    " as p from t",
}


@pytest.mark.parametrize("name", QUERIES)
def test_every_engine_gives_the_answer_of_postgresql(project, databases, name):
    expected = comparable(databases["oracle"].query(QUERIES[name]))
    for engine in ENGINES:
        project.steps_over(databases[engine], {"t": CONTRACT}, {"answer": QUERIES[name]})
        assert comparable(project.show("answer")) == expected, engine


def test_duckdb_keeps_the_variance_of_many_large_floats(project, duckdb):
    duckdb.run("create table t as select 1e15::double + n % 7 as x from range(5000) r (n)")
    project.steps_over(duckdb, {"t": nullable(x="float")}, {"v": "select variance(x) as v from t"})
    [(variance,)] = project.show("v")
    assert float(variance) == pytest.approx(statistics.variance(n % 7 for n in range(5000)))


def findings(project, sqlite, expressions, exits):
    """The codes that `validate` gives to each expression."""
    steps = {f"s{n}": f"select {each} as v from t" for n, each in enumerate(expressions)}
    project.steps_over(sqlite, {"t": CONTRACT}, steps)
    text = (project.folder / "pactline.yaml").read_text().splitlines()
    found = [
        (text[d["line"] - 1], d["code"])
        for d in project.call("validate", exits=exits)["diagnostics"]
        if d["code"].startswith("PMSQL")
    ]
    return {e: {code for line, code in found if f"select {e} as" in line} for e in expressions}


def test_a_division_that_truncates_a_sum_is_warned_of(project, sqlite):
    warned = ["sum(b) / count(*)", "100 * sum(1) / 3", "coalesce(sum(a), 0) / 2", "7 / sum(a)"]
    meant = ["sum(b)::numeric / 2", "sum(b)::bigint / 2", "sum(id) / 2", "sum(b) / 2.0", "b / 2"]
    assert findings(project, sqlite, warned + meant, 0) == (
        {each: {"PMSQL202"} for each in warned} | {each: set() for each in meant}
    )


def test_a_decimal_without_fixed_places_does_not_become_text(project, sqlite):
    refused = [
        "n::text",
        "md5(n::varchar)",
        "'#' || n",
        "concat(n)",
        "concat_ws('-', id, n)",
        "(n + 1)::text",
        "abs(n)::text",
        "(-n)::text",
        "max(n)::text",
        "sum(n)::text",
        "coalesce(price, 0)::text",
        "x::numeric::text",
        "lag(n) over ()::text",
        "array[n]::text[]",
        "(select max(n) from t)::text",
    ]
    found = findings(project, sqlite, refused, 10)
    assert found == {each: {"PMSQL104"} for each in refused}


def test_a_bare_decimal_gets_no_text_by_way_of_json_or_an_array(project, sqlite):
    expressions = ["to_jsonb(n)", "jsonb_build_array(n)", "array_to_string(array[n], ',')"]
    assert findings(project, sqlite, expressions, 10) == {
        each: {"PMSQL104"} for each in expressions
    }
