"""Rows that a cursor could miss: late commits, dates in the future and recreated sources."""

import pytest
from projects import sink, table
from sessions import session

ROWS = "insert into events values (1, 10), (2, 20);"
EVENTS = f"create table events (id bigint, n bigint); {ROWS}"
PARTITIONED = (
    "create table events (id bigint, n bigint) partition by range (id);"
    f"create table low partition of events for values from (0) to (5); {ROWS}"
)
ATTACH = "alter table events attach partition {} for values from (5) to (9)"
LATE = "insert into events values (3, 15)"
in_both_modes = pytest.mark.parametrize("mode", ["merge", "append"])


@pytest.fixture(scope="module")
def shared(make_database):
    return make_database("postgresql")


@pytest.fixture
def source(shared):
    shared.run("set client_min_messages = error; drop schema public cascade; create schema public")
    return shared


def define(project, source, target, mode="merge", kind="integer", asset=None, step=None, **extract):
    """`events` into `target`, with a cursor on `n`."""
    pipeline = {"events": {"extract": "events", "contract": "Event", **extract}}
    if step:
        pipeline["step"] = {"sql": step}
    far = "db" if target is source else "far"
    project.define(
        contracts={
            "Event": {"columns": {"id": {"type": "integer", "gt": 0}, "n": kind}, "key": ["id"]}
        },
        pipeline=pipeline | {"out": {"load": "out", "from": "step" if step else "events"}},
        assets={
            "events": (asset or table("events")) | {"cursor": "n"},
            "out": sink("target", far, mode, **({"key": ["id"]} if step else {})),
            "bad": table("bad", far),
        },
        resources={"db": source, far: target},
    )


def run_during(project, source, sql, runs=1):
    """`sql` commits only after the runs."""
    with session(source.psql, sql) as send:
        for _ in range(runs):
            project.run()
        send("commit")


def keys(db):
    return db.column("select id from target order by id")


@in_both_modes
@pytest.mark.parametrize(
    "late", [LATE, f"savepoint s; {LATE}; release s"], ids=["plain", "savepoint"]
)
def test_a_late_commit_is_loaded_once(project, source, sqlite, mode, late):
    source.run(EVENTS)
    define(project, source, sqlite, mode)
    run_during(project, source, late, runs=2)
    for _ in range(2):
        project.run()
        assert sqlite.dump("target") == "1:10 2:20 3:15"


@in_both_modes
def test_a_late_commit_beside_the_sink(project, source, mode):
    source.run(EVENTS)
    define(project, source, source, mode)
    run_during(project, source, LATE)
    project.run()
    assert source.dump("target") == "1:10 2:20 3:15"


@pytest.mark.parametrize(
    ("mode", "rows"), [("merge", "1:11 2:20 3:15"), ("append", "1:10 2:20 3:15")]
)
def test_only_merge_takes_a_late_change_of_a_loaded_key(project, source, sqlite, mode, rows):
    source.run(EVENTS)
    define(project, source, sqlite, mode)
    run_during(project, source, f"{LATE}; update events set n = 11 where id = 1")
    project.run()
    assert sqlite.dump("target") == rows


def test_append_of_late_rows_through_a_step_that_drops_the_cursor(project, source, sqlite):
    source.run(EVENTS)
    define(project, source, sqlite, "append", step="select id, n * 2 as twice from events")
    run_during(project, source, f"{LATE}; update events set n = 11 where id = 1")
    project.run()
    assert sqlite.dump("target") == "1:20 2:40 3:30"


def test_a_late_commit_survives_a_failed_run_and_a_freeze(project, source, sqlite):
    source.run(EVENTS)
    define(project, source, sqlite)
    run_during(project, source, f"{LATE}, (0, 16)")
    project.run(exits=17)
    project.call("run", "--dry-run", exits=17)
    source.run("delete from events where id = 0; vacuum (full, freeze) events")
    project.call("run", "--dry-run")
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15"


def test_a_late_invalid_row_is_quarantined_once(project, source, sqlite):
    source.run(EVENTS)
    define(project, source, sqlite, on_invalid="quarantine", quarantine="bad")
    # The older transaction makes each run read the invalid row again.
    with session(source.psql, LATE) as send:
        project.run()
        source.run("insert into events values (0, 16)")
        project.run()
        project.run()
        send("commit")
    project.run()
    assert (keys(sqlite), sqlite.column("select id from bad")) == (["1", "2", "3"], ["0"])


@pytest.mark.parametrize(
    "change",
    [
        ATTACH.format("old"),
        "create table high partition of events for values from (5) to (9);"
        "insert into events select * from old",
        "alter table old rename to high;" + ATTACH.format("high"),
        "insert into old select * from events; drop table events; alter table old rename to events",
    ],
    ids=["attached", "new partition", "renamed and attached", "swapped"],
)
def test_old_rows_that_join_the_source_are_loaded(project, source, sqlite, change):
    source.run(f"{PARTITIONED} create table old (like events); insert into old values (5, 1)")
    define(project, source, sqlite, "append")
    project.run()
    source.run(change)
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 5:1"


def test_a_partition_that_is_attached_late(project, source, sqlite):
    source.run(f"{PARTITIONED} create table old (like events); insert into old values (5, 1)")
    define(project, source, sqlite)
    run_during(project, source, ATTACH.format("old"))
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 5:1"


def test_a_refreshed_materialized_view_brings_rows_behind_the_cursor(project, source, sqlite):
    source.run(f"{EVENTS} create materialized view shown as select * from events")
    define(project, source, sqlite, "append", asset=table("shown"))
    project.run()
    source.run(f"{LATE}; refresh materialized view shown")
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15"


@pytest.mark.parametrize(
    "asset",
    [table("shown"), {"resource": "db", "query": "select * from events"}],
    ids=["view", "query"],
)
def test_a_source_with_no_row_versions_needs_a_lookback(project, source, sqlite, asset):
    source.run(f"{EVENTS} create view shown as select * from events")
    define(project, source, sqlite, asset=asset)
    assert "needs a `lookback`" in project.run(exits=12).messages()
    define(project, source, sqlite, asset=asset | {"lookback": 0})
    project.run()
    source.run(f"{LATE}, (4, 14)")
    define(project, source, sqlite, asset=asset | {"lookback": 5})
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15"


def test_grants_on_columns_need_a_lookback(project, source, sqlite):
    role = f"{source.name}_columns"
    source.run(
        f"{EVENTS} create role {role} login; grant usage on schema public to {role};"
        f"grant select (id, n) on events to {role}"
    )
    define(project, {"url": source.url_as(role)}, sqlite)
    assert "needs a `lookback`" in project.run(exits=12).messages()
    source.run(f"grant select on events to {role}")
    run_during(project, source, LATE)
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15"


def test_a_cursor_that_was_stored_without_a_snapshot_goes_on(project, source, sqlite):
    source.run(EVENTS)
    define(project, source, sqlite, "append")
    project.run()
    assert " @" in sqlite.column("select source_digest from _pactline_state")[0]
    sqlite.run(
        "update _pactline_state set source_digest = substr(source_digest, 1, instr(source_digest, ' @') - 1)"
    )
    source.run("insert into events values (4, 30)")
    run_during(project, source, LATE)
    assert sqlite.dump("target") == "1:10 2:20 4:30"
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15 4:30"


@in_both_modes
@pytest.mark.parametrize("kind", ["date", "timestamptz"])
def test_a_row_in_the_future_does_not_stop_the_cursor(project, sqlite, mode, kind):
    sqlite.run(
        "create table events (id bigint, n text);"
        "insert into events values (1, '2020-01-01'), (2, '2207-01-01')"
    )
    define(project, sqlite, sqlite, mode, kind)
    project.run()
    sqlite.run("insert into events values (3, '2020-01-02')")
    project.run()
    project.run()
    assert keys(sqlite) == ["1", "2", "3"]


@in_both_modes
def test_a_stored_cursor_in_the_future_starts_again(project, sqlite, mode):
    sqlite.run(
        "create table events (id bigint, n text);"
        "insert into events values (1, '2020-01-01'), (2, '2207-01-01')"
    )
    define(project, sqlite, sqlite, mode, "date")
    project.run()
    sqlite.run(
        "update _pactline_state set cursor_value = '2207-01-01';"
        "insert into events values (3, '2020-01-02')"
    )
    project.run()
    assert keys(sqlite) == ["1", "2", "3"]


@in_both_modes
@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
def test_a_recreated_source_is_read_from_the_beginning(project, db, mode):
    db.run(EVENTS)
    define(project, db, db, mode)
    project.run()
    db.run(
        "drop table events; create table events (id bigint, n bigint); insert into events values (3, 1)"
    )
    assert "PMEXEC112" in project.run().messages()
    db.run("insert into events values (4, 2)")
    project.run()
    assert db.dump("target") == "1:10 2:20 3:1 4:2"


@in_both_modes
def test_a_source_that_loses_its_newest_row_repeats_none(project, sqlite, mode):
    sqlite.run(EVENTS)
    define(project, sqlite, sqlite, mode)
    project.run()
    sqlite.run(f"delete from events where id = 2; {LATE}")
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:15"


def test_a_source_recreated_with_a_lookback_that_reaches_it(project, sqlite):
    sqlite.run(EVENTS)
    define(project, sqlite, sqlite, asset=table("events", lookback=5))
    project.run()
    sqlite.run("delete from events; insert into events values (3, 1), (4, 16)")
    project.run()
    assert sqlite.dump("target") == "1:10 2:20 3:1 4:16"
