import os

import pytest
from projects import ITEM, sink, table

ROWS = "create table t (id integer, name text); insert into t values (1, 'a'), (2, 'b'), (3, 'b')"
COUNTS = {"columns": {"name": "string", "n": {"type": "integer", "lt": 3}}}


def regions(project):
    return {tuple(region["nodes"]): region["engine"] for region in project.call("plan")["regions"]}


def define(project, source, target, **settings):
    project.define(
        contracts={"Item": ITEM, "Counts": COUNTS},
        pipeline={
            "t": {"extract": "in", "contract": "Item"},
            "counts": {
                "sql": "select name, count(*) as n from t group by name",
                "contract": "Counts",
            },
            "loud": {"sql": "select upper(name) as name, n from counts"},
            "out": {"load": "out", "from": "loud"},
        },
        assets={"in": table("t", "a"), "out": sink("target", "b")},
        resources={"a": source, "b": target},
        settings=settings,
    )


def test_only_the_result_moves_between_databases(project, db, other_db):
    db.run(ROWS)
    define(project, db, other_db, sql_pushdown="required")
    assert regions(project) == {("t", "counts", "loud"): db.engine, ("out",): other_db.engine}
    assert [transfer["node"] for transfer in project.call("plan")["transfers"]] == ["loud"]
    assert project.run()["rows_transferred"] == 2
    db.run("insert into t values (4, 'b')")
    assert project.run(exits=17).broken_rules() == {"n.lt": 1}
    assert (other_db.dump("target"), db.tables()) == ("A:1 B:2", ["t"])


def test_pushdown_can_be_disabled(project, db):
    db.run(ROWS)
    define(project, db, db, sql_pushdown="disabled")
    assert regions(project) == {("t", "out"): db.engine, ("counts", "loud"): "local"}
    assert project.run()["rows_transferred"] == 3
    assert db.dump("target") == "A:1 B:2"


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_two_names_for_one_file(project, make_database, engine, link):
    db = make_database(engine)
    db.run(ROWS)
    link(db.path, project.folder / "alias.db")
    define(project, {"url": f"{engine}:///./alias.db"}, db)
    assert project.run()["rows_transferred"] == 0
    assert db.dump("target") == "A:1 B:2"


def test_a_join_across_systems_runs_locally(project, db):
    db.run(ROWS)
    project.write("in.csv", "id,name\n2,two\n")

    def define_join(pushdown):
        project.define(
            contracts={"Item": ITEM},
            pipeline={
                "t": {"extract": "t", "contract": "Item"},
                "f": {"extract": "f", "contract": "Item"},
                "both": {"sql": "select id, t.name || f.name as name from t join f using (id)"},
                "out": {"load": "out", "from": "both"},
            },
            assets={"t": table("t"), "f": {"path": "in.csv"}, "out": sink("target")},
            resources={"db": db},
            settings={"sql_pushdown": pushdown},
        )

    define_join("automatic")
    assert [fallback["node"] for fallback in project.call("plan")["fallbacks"]] == ["both"]
    project.run()
    assert db.dump("target") == "2:btwo"
    define_join("required")
    assert "different systems" in project.call("plan", exits=12).messages()


def test_a_source_needs_only_select(project, postgres, sqlite):
    reader = f"reader_{postgres.name}"
    postgres.run(f"{ROWS}; create role {reader} login; grant select on t to {reader}")
    postgres.run(f"alter role {reader} set default_transaction_read_only = on")
    define(project, {"url": postgres.url_as(reader)}, sqlite)
    project.run()
    assert sqlite.dump("target") == "A:1 B:2"


def test_readers_of_an_unordered_limit_see_the_same_rows(project, db, sqlite):
    db.run(ROWS)
    project.define(
        contracts={"Item": ITEM},
        pipeline={
            "t": {"extract": "t", "contract": "Item"},
            "some": {"sql": "select * from t limit 1"},
            **{name: {"load": name, "from": "some"} for name in ["one", "two"]},
        },
        assets={"t": table("t"), "one": sink("one", "b"), "two": sink("two", "b")},
        resources={"db": db, "b": sqlite},
    )
    assert project.call("plan")["materialized"] == ["some"]
    assert project.run()["rows_transferred"] == 1
    assert sqlite.dump("one") == sqlite.dump("two") != ""


def test_a_missing_source_file_is_not_created(project, duckdb, sqlite):
    for source, target in [(duckdb, sqlite), (sqlite, duckdb)]:
        define(project, source, target)
        assert "there is no file" in project.run(exits=16).messages()
        assert not source.path.exists()
        assert not target.path.exists()


def test_sqlite_joins_on_computed_keys_without_a_nested_loop(project, sqlite):
    sqlite.run(
        "create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 60000)"
        " select cast(i as integer) as id, cast(i as text) as name, i / 4.0 as amount from n"
    )
    contract = {"columns": {"id": "integer", "name": "string", "amount": "decimal(9,2)"}}
    conditions = [
        "a.amount = b.amount",
        "a.id = b.id + 0",
        "lower(a.name) = lower(b.name)",
        "a.id = b.amount * 4",
    ]
    for condition in conditions:  # A nested loop would take many minutes.
        project.steps_over(
            sqlite,
            {"t": contract},
            {"s": f"select count(*) as n from t a full join t b on {condition}"},
        )
        assert project.show("s") == [("60000",)]
