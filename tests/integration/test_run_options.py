"""`--run-id`, `--dry-run`, `--select`, `--verbose`, `doctor`, the report and the ledger."""

import pytest
from projects import ITEM, UNKEYED, sink, table

FIRST = "id,name\n1,a\n2,b\n"
SECOND = "id,name\n2,B\n3,c\n"
SOURCE = "create table source (id bigint, name text); insert into source values (1, 'a'), (2, 'b');"
MODES = {
    "append": {},
    "replace": {},
    "merge": {},
    "update": {},
    "delete_insert": {"partition_by": ["id"]},
    "append_snapshot": {},
    "history": {},
}


def outcomes(answer):
    return {name: load["outcome"] for name, load in answer["loads"].items()}


def define_tree(project, db, far=None):
    """raw -> big -> big_out, raw -> raw_out, and other -> other_out."""
    loads = {f"{name}_out": {"load": name, "from": name} for name in ["raw", "big", "other"]}
    project.write("in.csv", FIRST)
    project.write("other.csv", SECOND)
    project.define(
        contracts={"Row": UNKEYED},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "other": {"extract": "other_in", "contract": "Row"},
            "big": {"sql": "select * from raw where id > 1"},
            **loads,
        },
        assets={
            "in": {"path": "in.csv"},
            "other_in": {"path": "other.csv"},
            "raw": sink("raw", mode="append"),
            "big": sink("big", mode="append"),
            "other": sink("other", "far", "append"),
        },
        resources={"db": db, "far": far or db},
    )


@pytest.mark.parametrize("mode", ["fail", "append", "append_snapshot"])
def test_a_run_id_publishes_once(project, db, mode):
    project.csv_to_table(db, mode=mode)
    project.write("in.csv", FIRST)
    run_id = "it's 2024-02-29T00:00+00:00 é"
    assert project.call("run", "--run-id", run_id)["run_id"] == run_id
    project.write("in.csv", SECOND)
    again = project.call("run", "--run-id", run_id)
    assert (again["status"], outcomes(again)) == ("succeeded", {"out": "skipped"})
    assert "another `--run-id`" in again.messages()
    assert db.column("select name from target order by id") == ["a", "b"]
    ledger = "select format_version, pipeline, sink, run_id, node, write_mode, row_count from _pactline_runs"
    assert db.query(ledger) == [("1", "test", "target", run_id, "out", mode, "2")]


def test_a_run_id_is_spent_only_by_a_commit_of_its_own_pipeline(project, sqlite):
    project.csv_to_table(sqlite, UNKEYED, mode="append")
    project.write("in.csv", "id,name\n0,z\n")
    project.call("run", "--run-id", "a", exits=17)
    project.write("in.csv", "id,name\n1,a\n")
    project.call("run", "--run-id", "a", "--dry-run")
    for run_id in "aAa":
        project.call("run", "--run-id", run_id)
    file = project.folder / "pactline.yaml"
    file.write_text(file.read_text().replace("name: test", "name: another"))
    project.call("run", "--run-id", "a")
    assert sqlite.dump("target") == "1:a 1:a 1:a"


def test_a_run_id_completes_what_is_missing(project, db, sqlite):
    define_tree(project, db, sqlite)
    project.call("run", "--run-id", "x", "--select", "big_out")
    answer = project.call("run", "--run-id", "x")
    assert outcomes(answer) == {
        "big_out": "skipped",
        "raw_out": "committed",
        "other_out": "committed",
    }
    assert (db.dump("big"), db.dump("raw"), sqlite.dump("other")) == ("2:b", "1:a 2:b", "2:B 3:c")


def test_an_empty_run_id_is_wrong_usage(project, sqlite):
    project.csv_to_table(sqlite)
    project.write("in.csv", FIRST)
    assert "--run-id" in project.call("run", "--run-id", "", exits=2).messages()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("update _pactline_runs set format_version = 2", "upgrade Pactline"),
        ("drop table _pactline_runs; create table _pactline_runs (x int)", "has no column"),
    ],
)
def test_a_ledger_in_another_format_stops_the_run(project, sqlite, change, words):
    project.csv_to_table(sqlite)
    project.run(FIRST)
    sqlite.run(change)
    assert words in project.run(SECOND, exits=16).messages()
    assert sqlite.dump("target") == "1:a 2:b"


def test_a_dry_run_does_everything_but_the_commit(project, db):
    project.csv_to_table(db, mode="merge")
    project.write("in.csv", FIRST)
    out, errors = project.human("run", "--dry-run")
    assert "rolled back, as a dry run" in out + errors
    assert db.column(db.table_names) == []
    project.run()
    project.write("in.csv", SECOND)
    answer = project.call("run", "--dry-run")
    load = answer["loads"]["out"]
    assert (answer["status"], answer["dry_run"], load["outcome"]) == (
        "succeeded",
        True,
        "rolled_back",
    )
    assert (load["rows"], load["inserted"], load["updated"]) == (2, 1, 1)
    project.csv_to_table(db, mode="append")
    project.call("run", "--dry-run", exits=17)
    assert (db.dump("target"), db.column("select count(*) from _pactline_runs")) == (
        "1:a 2:b",
        ["1"],
    )


@pytest.mark.parametrize(
    ("selection", "tables"),
    [
        (["big_out"], ["big"]),
        (["+big_out"], ["big"]),
        (["big+"], ["big"]),
        (["raw+"], ["big", "raw"]),
        (["raw+1"], ["raw"]),
        (["+big+"], ["big"]),
        (["big_out", "other+"], ["big", "other"]),
        (["big_out", "-s", "raw_out"], ["big", "raw"]),
        (["big_out raw_out"], ["big", "raw"]),
        (["+big"], []),
    ],
)
def test_select(project, sqlite, selection, tables):
    define_tree(project, sqlite)
    answer = project.call("run", "--select", *selection)
    committed = [name for name, outcome in outcomes(answer).items() if outcome == "committed"]
    assert (sqlite.tables(), sorted(committed)) == (tables, [f"{name}_out" for name in tables])


def test_select_needs_nothing_of_the_rest(project, sqlite):
    define_tree(project, sqlite, {"url": "${NOT_SET_ANYWHERE}", "dialect": "postgresql"})
    (project.folder / "other.csv").unlink()
    project.call("run", "--select", "raw+")
    assert sqlite.tables() == ["big", "raw"]


def test_select_checks_a_node_with_no_load(project, sqlite):
    define_tree(project, sqlite)
    project.write("in.csv", "id,name\n0,z\n")
    assert project.call("run", "--select", "+big", exits=17).broken_rules() == {"id.gt": 1}


def test_select_suggests_a_name(project, sqlite):
    define_tree(project, sqlite)
    assert "`other`" in project.call("run", "--select", "+ohter", exits=None).messages()
    assert (project.exit_code in {2, 10}, sqlite.tables()) == (True, [])


def test_the_report_of_work_in_the_database(project, db):
    db.run(SOURCE)
    steps = {"a": "select * from source where id > 1", "b": "select id, name || '!' as name from a"}
    project.steps_over(db, {"source": ITEM}, steps, load="b")
    answer = project.run()
    totals = [
        "rows_transferred",
        "bytes_transferred",
        "retries",
        "materializations",
        "pushdown_coverage",
    ]
    assert [answer[total] for total in totals] == [0, 0, 0, 0, 1]
    statements = answer["statements"]
    assert [s["id"] for s in statements] == list(range(1, len(statements) + 1))
    assert {(s["dialect"], s["resource"]) for s in statements} == {(db.engine, "db")}
    assert 0 < sum(s["seconds"] for s in statements) <= answer["seconds"]
    assert [s["rows"] for s in statements if {"a", "b"} <= set(s["steps"])] == [1]
    assert any(s["backend_id"] for s in statements) == (db.engine == "postgresql")


def test_the_report_of_local_work(project, sqlite, postgres):
    postgres.run(SOURCE + "update source set name = repeat('x', 1000)")
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "a": {"sql": "select * from raw where id > 0"},
            **{name: {"load": name, "from": "a"} for name in ["one", "two"]},
        },
        assets={"in": table("source", "far"), "one": sink("one"), "two": sink("two")},
        resources={"db": sqlite, "far": postgres},
        settings={"sql_pushdown": "disabled"},
    )
    answer = project.run()
    assert (answer["pushdown_coverage"], answer["materializations"]) == (0, 1)
    assert 1000 <= answer["bytes_transferred"] / answer["rows_transferred"] < 1100
    assert {s["resource"] for s in answer["statements"]} >= {"db", "far"}


def test_verbose_prints_statements_but_no_parameter_values(project, db):
    db.run(SOURCE)
    steps = {"a": "select * from source where name <> :hidden"}
    project.steps_over(db, {"source": ITEM}, steps, "a", parameters={"hidden": "string"})
    out, errors = project.human("run", "--verbose", "--param", "hidden=swordfish")
    assert "CREATE TABLE" in errors
    assert "CREATE TABLE" not in out
    assert "swordfish" not in out + errors


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("append", ["into"]),  # By INSERT, or straight from a stream.
        ("replace", ["DELETE"]),
        ("merge", ["UPDATE", "INSERT"]),
        ("update", ["UPDATE"]),
        ("delete_insert", ["DELETE", "INSERT"]),
        ("append_snapshot", ["snapshot_at"]),
        ("history", ["UPDATE", "valid_to"]),
    ],
)
def test_plan_and_compile_show_each_mode_offline(project, mode, words):
    for url in ["sqlite:///new.db", "duckdb:///new.duckdb", "postgresql://${NOT_SET_ANYWHERE}"]:
        project.csv_to_table({"url": url}, mode=mode, **MODES[mode])
        (transaction,) = project.call("plan")["transactions"]
        assert [load["write_mode"] for load in transaction["loads"]] == [mode]
        assert mode in project.human("plan")[0]
        statements = project.call("compile", "--existing")["statements"]
        script = "\n".join(s["sql"] for s in statements if "target" in s["sql"])
        assert [word for word in words if word.lower() not in script.lower()] == []
    assert [path.name for path in project.folder.iterdir()] == ["pactline.yaml"]


def test_doctor_lists_the_engine_and_changes_nothing(project, db):
    db.run(SOURCE)
    project.steps_over(db, {"source": ITEM}, {"a": "select * from source"}, "a")
    answer = project.call("doctor")
    (health,) = [d for d in answer["databases"] if d["resource"] == "db"]
    assert (health["engine"], health["connected"], answer["diagnostics"]) == (db.engine, True, [])
    assert health["capabilities"]
    assert {"integer", "uuid", "timestamptz"} <= {mapping["type"] for mapping in health["types"]}
    assert health["version"] in project.human("doctor")[0]
    assert db.column(db.table_names) == ["source"]


@pytest.mark.parametrize("mode", ["replace", "update", "delete_insert", "history"])
def test_doctor_passes_each_mode_and_leaves_its_rows(project, db, mode):
    project.csv_to_table(db, mode="merge" if mode == "update" else mode, **MODES[mode])
    project.run(FIRST)
    before = db.dump("target")
    project.csv_to_table(db, mode=mode, **MODES[mode])
    assert (project.call("doctor")["diagnostics"], db.dump("target")) == ([], before)


@pytest.mark.parametrize("url", ["sqlite:///data/new.db", "duckdb:///data/new.duckdb"])
def test_doctor_reports_a_missing_file_and_creates_none(project, url):
    project.csv_to_table({"url": url})
    message = project.call("doctor", exits=16).messages()
    assert (message.count("in.csv") > 0, len(message.splitlines())) == (True, 1)
    project.write("in.csv", FIRST)
    project.call("doctor")
    assert sorted(path.name for path in project.folder.iterdir()) == ["in.csv", "pactline.yaml"]


def test_doctor_finds_a_table_of_the_wrong_shape(project, db):
    db.run("create table target (id bigint)")
    project.csv_to_table(db)
    project.write("in.csv", FIRST)
    assert "has no column `name`" in project.call("doctor", exits=17).messages()


def test_doctor_finds_a_missing_privilege(project, postgres):
    role = f"loader_{postgres.name}"
    postgres.run(
        f"{SOURCE} create table target (id bigint primary key, name text); create role {role} login;"
        f"grant create on schema public to {role}; grant select, update on target to {role}"
    )
    project.steps_over({"url": postgres.url_as(role)}, {"source": ITEM}, {}, "source")
    message = project.call("doctor", exits=None).messages()
    assert project.exit_code != 0
    assert [
        name for name in ["source", "target"] if f"denied for table {name}" not in message
    ] == []
    postgres.run(f"grant select on source to {role}; grant insert, delete on target to {role}")
    project.call("doctor")
    project.run()
    assert postgres.dump("target") == "1:a 2:b"


def test_state_schema_holds_the_ledger(project, make_database):
    for db in map(make_database, ["duckdb", "postgresql"]):
        project.csv_to_table({"url": db.url, "state_schema": "own"}, UNKEYED, mode="append")
        project.write("in.csv", FIRST)
        for _ in range(2):
            project.call("run", "--run-id", "x")
        assert (db.dump("target"), db.column("select run_id from own._pactline_runs")) == (
            "1:a 2:b",
            ["x"],
        )


def test_a_sink_cannot_be_the_ledger(project, sqlite):
    project.csv_to_table(sqlite)
    file = project.folder / "pactline.yaml"
    file.write_text(file.read_text().replace("table: target", "table: _pactline_runs"))
    assert "reserved" in project.call("plan", exits=10).messages()


def test_a_run_that_has_landed_needs_its_file_no_more(project, sqlite):
    project.csv_to_table(sqlite)
    project.write("in.csv", "id,name\n1,a\n")
    project.call("run", "--run-id", "monday")
    (project.folder / "in.csv").unlink()
    assert project.call("run", "--run-id", "monday")["loads"]["out"]["outcome"] == "skipped"
    project.call("run", "--run-id", "tuesday", exits=16)


def test_two_urls_of_one_database_do_not_wait_for_each_other(project, postgres):
    project.define(
        contracts={"Row": ITEM},
        pipeline={"raw": {"extract": "in", "contract": "Row"}}
        | {name: {"load": name, "from": "raw"} for name in "ab"},
        assets={"in": {"path": "in.csv"}} | {name: sink(name, name, "append") for name in "ab"},
        resources={name: {"url": f"{postgres.url}?application_name={name}"} for name in "ab"},
        settings={"lock_timeout": "2s"},
    )
    project.run("id,name\n1,a\n")
    assert (postgres.dump("a"), postgres.dump("b")) == ("1:a", "1:a")


def test_doctor_knows_that_a_swap_needs_the_owner(project, postgres):
    role = f"{postgres.name}_guest"
    postgres.run(
        f"create table target (id bigint, name text); create role {role} login; grant all on target to {role}; grant all on schema public to {role}"
    )
    project.csv_to_table({"url": postgres.url_as(role)}, replace_strategy="swap")
    project.write("in.csv", "id,name\n")
    assert "only the owner" in project.call("doctor", exits=13).messages()
