"""`explain` shows the engines' own plans, and executes only with `--analyze`."""

import pytest
from projects import ITEM, table

ROWS = "create table items (id integer, name text); insert into items values (1, 'a'), (2, 'b')"


def define(project, db, sql, **more):
    db.run(ROWS)
    project.steps_over(db, {"items": ITEM}, {"result": sql}, load="result", **more)


def text_of(answer):
    return "\n".join(entry["plan"] for entry in answer["plans"])


@pytest.mark.parametrize("words", [[], ["--analyze"], ["result"], ["result", "--analyze"]], ids=str)
def test_explain_shows_plans_and_publishes_nothing(project, db, words):
    define(project, db, "select name, count(*) as n from items group by name")
    answer = project.call("explain", *words)
    assert {entry["engine"] for entry in answer["plans"]} == {db.engine}
    assert "items" in text_of(answer)
    assert db.tables() == ["items"]


def test_only_analyze_executes(project, db):
    define(project, db, "select cast(name as integer) as n from items")
    project.call("explain")
    project.call("explain", "--analyze", exits=13)


def test_only_analyze_executes_a_source_query(project, postgres):
    project.define(
        contracts={"Item": ITEM},
        pipeline={"t": {"extract": "t", "contract": "Item"}},
        assets={
            "t": {
                "resource": "db",
                "query": "select 1 / n as id, 'a' as name from generate_series(0, 1) n",
            }
        },
        resources={"db": postgres},
    )
    assert "generate_series" in text_of(project.call("explain", "t"))
    assert "division by zero" in project.call("explain", "t", "--analyze", exits=13).messages()


def test_analyze_gives_actual_rows(project, postgres):
    define(project, postgres, "select * from items where id > 1")
    assert "actual" not in text_of(project.call("explain"))
    assert "Rows Removed by Filter: 1" in text_of(project.call("explain", "--analyze"))


@pytest.mark.parametrize("words", [[], ["--analyze"]], ids=str)
@pytest.mark.parametrize(
    "condition", ["name = :who", "name = upper(:who)", "name like :who || '%'"]
)
def test_plans_do_not_show_parameter_values(project, db, condition, words):
    define(project, db, f"select * from items where {condition}", parameters={"who": "string"})
    answer = project.call("explain", "--param", "who=absolom", *words)
    assert "absolom" not in text_of(answer).lower()


@pytest.mark.parametrize("words", [[], ["--analyze"]], ids=str)
def test_each_engine_of_a_join_is_explained(project, postgres, sqlite, words):
    postgres.run(ROWS)
    sqlite.run(ROWS)
    project.define(
        contracts={"Item": ITEM},
        pipeline={
            "a": {"extract": "a", "contract": "Item"},
            "b": {"extract": "b", "contract": "Item"},
            "joined": {"sql": "select id, a.name from a join b using (id)"},
        },
        assets={"a": table("items", "a"), "b": table("items", "b")},
        resources={"a": postgres, "b": sqlite},
    )
    plans = project.call("explain", "joined", *words)["plans"]
    assert {entry["engine"] for entry in plans} == {"postgresql", "sqlite", "local"}


def test_only_analyze_reads_files(project, sqlite):
    sqlite.run("create table other (id integer)")
    project.csv_to_table(sqlite)
    project.write("in.csv", "id,name\n0,a\n")
    project.call("explain")
    assert project.call("explain", "--analyze", exits=17).broken_rules() == {"id.gt": 1}
    assert sqlite.tables() == ["other"]
