"""Runs src/conformance/language.yaml inside each engine."""

import pytest
import yaml
from conftest import ENGINES
from projects import ROOT, Project, nullable, sink

CASES = yaml.load((ROOT / "src/conformance/language.yaml").read_text(), yaml.CBaseLoader)
TABLES = CASES["tables"]
CONTRACTS = {name: nullable(**data["columns"]) for name, data in TABLES.items()}


@pytest.fixture(scope="module", params=ENGINES)
def filled(request, make_database, tmp_path_factory):
    db = make_database(request.param)
    loader = Project(tmp_path_factory.mktemp("tables"))
    pipeline, assets = {}, {}
    for name, data in TABLES.items():
        loader.write(f"{name}.csv", "\n".join([",".join(data["columns"]), *data["rows"]]))
        pipeline |= {
            name: {"extract": f"{name}_csv", "contract": name},
            f"load_{name}": {"load": name, "from": name},
        }
        assets |= {f"{name}_csv": {"path": f"{name}.csv"}, name: sink(name, decimals="text")}
    loader.define(contracts=CONTRACTS, pipeline=pipeline, assets=assets, resources={"db": db})
    loader.run()
    return db


def check(project, db, sql, expected, pushdown="required"):
    project.steps_over(db, CONTRACTS, {"answer": sql}, settings={"sql_pushdown": pushdown})
    if expected in ("FAILS", "REFUSED"):
        project.call("show", "answer", exits=13 if expected == "FAILS" else 10)
    else:
        rows = project.show("answer")
        assert (
            "; ".join(",".join("null" if c is None else c for c in row) for row in rows) == expected
        )


@pytest.mark.parametrize(("expression", "expected"), CASES["expressions"].items())
def test_expression(project, filled, expression, expected):
    check(project, filled, f"select {expression} as x from v", expected)


@pytest.mark.parametrize(("sql", "expected"), [(c["sql"], c["gives"]) for c in CASES["queries"]])
def test_query(project, filled, sql, expected):
    check(project, filled, sql, expected)


@pytest.mark.parametrize("case", CASES["queries_that_may_fall_back"], ids=lambda case: case["sql"])
def test_query_that_may_fall_back(project, filled, case):
    check(project, filled, case["sql"], case["gives"], "automatic")


def test_the_first_rows_of_non_ascii_text_in_a_large_table(project, duckdb):
    duckdb.run(
        "create table t as select case when i % 3 = 0 then '東京都渋谷区' || i"
        " when i < 200000 then '東京都港区' || i else '東京都新宿区' || i end as s"
        " from range(400000) numbers(i)"
    )
    query = "select s from t order by s desc limit 1"
    project.steps_over(duckdb, {"t": nullable(s="string")}, {"x": query})
    assert project.show("x") == [("東京都港区99998",)]


def test_case_mapping_agrees_on_every_cased_letter(project, make_database):
    # Python's Unicode is older than the engines', so every engine knows these letters.
    letters = [c for c in map(chr, range(0x80, 0x20000)) if c.lower() != c or c.upper() != c]
    answers = []
    for engine in ENGINES:
        db = make_database(engine)
        db.run(f"create table t (s text); insert into t values ('{''.join(letters)}')")
        project.steps_over(
            db, {"t": nullable(s="string")}, {"x": "select lower(s) as l, upper(s) as u from t"}
        )
        [(lower, upper)] = project.show("x")
        answers.append(list(zip(letters, lower, upper, strict=True)))
    assert answers[0] == answers[1] == answers[2]


def test_the_clock_names_its_column(project, sqlite):
    project.steps_over(sqlite, {}, {"x": "select current_date, localtimestamp"})
    columns = project.call("show", "x")["columns"]
    assert [column["name"] for column in columns] == ["current_date", "localtimestamp"]


def test_an_outer_alias_is_not_taken_for_an_inner_column(project, duckdb):
    duckdb.run("create table t (id bigint, j json); insert into t values (1, '{}'), (1, '{}')")
    query = "select (select count(*) from t where t.id = j.id) as n from t j"
    project.steps_over(duckdb, {"t": nullable(id="integer")}, {"x": query})
    assert project.show("x") == [("2",), ("2",)]
