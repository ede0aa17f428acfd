import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from projects import ITEM, UNKEYED, nullable, sink, table

FIRST = "id,name\n1,a\n2,b\n"
SECOND = "id,name\n2,B\n3,c\n"


@pytest.mark.parametrize(
    ("mode", "contract", "exits", "rows"),
    [
        ("replace", ITEM, 0, "2:B 3:c"),
        ("replace", UNKEYED, 0, "2:B 3:c"),
        ("append", UNKEYED, 0, "1:a 2:B 2:b 3:c"),
        ("append", ITEM, 17, "1:a 2:b"),
        ("fail", ITEM, 13, "1:a 2:b"),
    ],
)
def test_write_modes(project, db, mode, contract, exits, rows):
    project.csv_to_table(db, contract, mode=mode)
    project.run(FIRST)
    project.run(SECOND, exits=exits)
    assert sorted(db.dump("target").split()) == rows.split()
    assert db.tables() == ["target"]


@pytest.mark.parametrize("row", ["1, 'z'", "5, 'a'", "5, null"])
def test_a_created_table_has_its_constraints(project, db, row):
    project.csv_to_table(
        db, ITEM | {"columns": {"id": "integer", "name": {"type": "string", "unique": True}}}
    )
    project.run(FIRST)
    with pytest.raises((AssertionError, sqlite3.IntegrityError), match="(?i)constraint"):
        db.run(f"insert into target values ({row})")


def test_keys_hold_in_a_table_with_no_constraints(project, db):
    db.run(
        "create table target (id bigint, name text); insert into target values (2, 'x'), (2, 'y')"
    )
    project.csv_to_table(db)
    project.run(FIRST)
    assert db.dump("target") == "1:a 2:b"
    project.csv_to_table(db, mode="append")
    assert project.run(SECOND, exits=17).samples()[0]["key"] == "id = 2"
    project.run("id,name\n3,c\n")
    assert db.dump("target") == "1:a 2:b 3:c"


def test_a_sink_s_own_key(project, db):
    project.csv_to_table(db, nullable(id="integer", name="string"), key=["id"])
    assert project.run("id,name\n1,a\n1,b\n", exits=17).broken_rules() == {"key": 2}
    assert project.run("id,name\n,a\n", exits=17).broken_rules() == {"id.not_null": 1}
    project.run(FIRST)


def test_replace_can_exchange_unique_values(project, db):
    project.csv_to_table(db)
    project.run(FIRST)
    db.run("create unique index by_name on target (lower(name))")
    project.run("id,name\n1,b\n2,a\n")
    assert db.dump("target") == "1:b 2:a"


def test_replace_sees_differences_that_the_table_s_collation_hides(project, sqlite):
    sqlite.run(
        "create table target (id text collate nocase primary key on conflict ignore, name text collate nocase)"
    )
    project.csv_to_table(sqlite, {"columns": {"id": "string", "name": "string"}, "key": ["id"]})
    project.run("id,name\na,x\nb,y\n")
    project.run("id,name\nA,x\nb,Y\n")
    project.run("id,name\nA,x\na,x\n", exits=13)
    assert sqlite.dump("target") == "A:x b:Y"


def test_replace_keeps_views_and_indexes(project, db):
    project.csv_to_table(db)
    project.run(FIRST)
    db.run("create view names as select name from target; create index by_name on target (name)")
    project.run(SECOND)
    assert sorted(db.column("select * from names")) == ["B", "c"]
    db.run("drop index by_name")


def test_replace_keeps_grants_and_leaves_equal_rows_alone(project, postgres):
    project.csv_to_table(postgres)
    project.run(FIRST)
    postgres.run("grant select on target to pg_monitor")
    version = "select xmin from target where id = 1"
    before = postgres.column(version)
    project.run("id,name\n1,a\n2,B\n")
    assert postgres.column(version) == before
    assert postgres.column("select has_table_privilege('pg_monitor', 'target', 'select')") == ["t"]


@pytest.mark.parametrize(
    ("engine", "action"),
    [
        (e, a)
        for e in ["sqlite", "postgresql"]
        for a in ["", "on delete cascade", "on delete set null", "deferrable initially deferred"]
    ]
    + [("duckdb", "")],
)
def test_replace_never_harms_another_table(project, make_database, engine, action):
    db = make_database(engine)
    project.csv_to_table(db)
    project.run(FIRST)
    db.run(
        f"create table child (id bigint references target (id) {action}); insert into child values (1)"
    )
    project.run("id,name\n1,A\n")
    project.run(SECOND, exits=13)
    assert (db.dump("target"), db.dump("child")) == ("1:A", "1")


def define_two_loads(project, first, second, contract=ITEM, **settings):
    project.define(
        contracts={"one": ITEM, "two": contract},
        pipeline={
            **{f"raw_{n}": {"extract": f"{n}_csv", "contract": n} for n in ["one", "two"]},
            **{n: {"load": n, "from": f"raw_{n}"} for n in ["two", "one"]},
        },
        assets={
            "one_csv": {"path": "in.csv"},
            "two_csv": {"path": "two.csv"},
            "one": sink("one", "a"),
            "two": sink("two", "b"),
        },
        resources={"a": first, "b": second},
        settings=settings,
    )


def test_parents_and_children_are_replaced_together(project, db):
    db.run(
        "create table one (id bigint primary key, name text); insert into one values (1, 'a');"
        "create table two (id bigint primary key, parent bigint references one (id)); insert into two values (7, 1)"
    )
    define_two_loads(
        project, db, db, {"columns": {"id": "integer", "parent": "integer"}, "key": ["id"]}
    )
    project.write("two.csv", "id,parent\n7,3\n")
    refused = db.engine == "duckdb"  # It cannot delete a child and then its parent.
    answer = project.run(SECOND, exits=13 if refused else 0)
    assert ("PMEXEC103" in answer.messages()) == refused
    assert (db.dump("one"), db.dump("two")) == (("1:a", "7:1") if refused else ("2:B 3:c", "7:3"))


@pytest.mark.parametrize("together", [True, False])
def test_a_failed_load_undoes_the_others(project, db, make_database, together):
    other = db if together else make_database(db.engine)
    db.run(
        "create table one (id bigint, name text check (name <> 'c')); insert into one values (9, 'z')"
    )
    define_two_loads(project, db, other)
    project.write("two.csv", FIRST)
    answer = project.run(SECOND, exits=13)
    assert {load["outcome"] for load in answer["loads"].values()} == {"rolled_back"}
    assert (db.dump("one"), db.tables(), other.tables()) == ("9:z", ["one"], ["one"] * together)


def test_a_failure_between_two_commits_is_a_partial_run(project, postgres, sqlite):
    define_two_loads(project, sqlite, postgres, lock_timeout="200ms")
    project.write("two.csv", FIRST)
    project.run(FIRST)
    with closing(sqlite3.connect(sqlite.path)) as reader:
        reader.execute("begin")
        reader.execute("select * from one").fetchall()
        answer = project.run(SECOND, exits=14)
    assert answer["status"] == "partial"
    assert {name: load["outcome"] for name, load in answer["loads"].items()} == {
        "two": "committed",
        "one": "rolled_back",
    }
    assert sqlite.dump("one") == "1:a 2:b"


def test_a_table_can_be_replaced_from_itself(project, db):
    db.run("create table target (id bigint, name text); insert into target values (1, 'a')")
    project.steps_over(
        db, {"target": ITEM}, {"s": "select id + 1 as id, name from target"}, load="s"
    )
    project.run()
    assert db.dump("target") == "2:a"


@pytest.mark.parametrize(
    ("engine", "declared", "kind", "good", "bad"),
    [
        ("postgresql", "numeric(4,2)", "decimal(9,4)", "1.25", "1.255"),
        ("postgresql", "smallint", "integer", "7", "40000"),
        ("postgresql", "varchar(2)", "string", "ab", "ab "),
        ("postgresql", "text not null", "string", "a", ""),
        ("postgresql", "real", "float", None, "0.1"),
        ("postgresql", "timestamp(0)", "timestamp", None, "2024-01-01 00:00:00.5"),
        ("postgresql", "timestamp", "timestamptz", None, "2024-01-01 00:00:00+01"),
        ("duckdb", "decimal(4,2)", "decimal(9,4)", "1.25", "1.255"),
        ("duckdb", "integer", "decimal(9,4)", "7", "7.5"),
        ("sqlite", "integer", "string", None, "01234"),
        ("sqlite", "real", "integer", None, "9007199254740993"),
        ("sqlite", "text, more text not null", "string", None, "a"),
    ],
)
def test_an_existing_column_never_changes_a_value(
    project, make_database, engine, declared, kind, good, bad
):
    db = make_database(engine)
    db.run(f"create table target (id bigint primary key, c {declared})")
    project.csv_to_table(
        db, {"columns": {"id": "integer", "c": {"type": kind, "nullable": True}}, "key": ["id"]}
    )
    if good:
        project.run(f"id,c\n1,{good}\n")
    project.run(f"id,c\n1,{bad}\n", exits=17)
    assert db.dump("target") == (f"1:{good}" if good else "")


def test_awkward_names_stay_names(project, db):
    name = 'a "b"; drop table x --'
    contract = {
        "columns": {"select": "integer", name: "string", "Ünit Price": "string"},
        "key": ["select"],
    }
    schema = (
        {} if db.engine == "sqlite" else {"schema": db.path.stem if db.engine == "duckdb" else name}
    )
    project.define(
        contracts={"Row": contract},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "out": {"load": "out", "from": "raw"},
            "back": {"sql": "select * from raw"},
        },
        assets={"in": {"path": "in.csv"}, "out": sink(name, **schema)},
        resources={"db": db},
    )
    for value in "xy":
        project.run(f'select,"a ""b""; drop table x --",ünit price\n1,{value},z\n')
    pipeline = {"t": {"extract": "t", "contract": "Row"}}
    project.define(
        contracts={"Row": contract},
        pipeline=pipeline,
        assets={"t": table(name, **schema)},
        resources={"db": db},
    )
    assert (project.show("t"), db.tables()) == ([("1", "y", "z")], [name])


@contextmanager
def open_transaction(postgres, sql):
    """Commits at the end."""
    with subprocess.Popen(
        postgres.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as client:
        print(f"begin; {sql}; select 1;", file=client.stdin, flush=True)
        assert client.stdout.readline() == "1\n"
        yield
        client.communicate("commit;")


def wait_for_a_lock(postgres):
    deadline = time.monotonic() + 20
    while not postgres.query("select 1 from pg_locks where not granted"):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("exists", [True, False])
def test_a_run_waits_for_a_writer_and_sees_its_rows(project, postgres, exists):
    create = "create table target (id bigint primary key, name text)"
    if exists:
        postgres.run(create)
    project.csv_to_table(postgres)
    project.write("in.csv", FIRST)
    with open_transaction(
        postgres, ("" if exists else create) + "; insert into target values (9, 'z')"
    ):
        run = project.start("run")
        wait_for_a_lock(postgres)
    run.communicate(timeout=30)
    assert (run.returncode, postgres.dump("target")) == (0, "1:a 2:b")


def test_a_killed_run_changes_nothing(project, postgres):
    define_two_loads(project, postgres, postgres)
    project.write("two.csv", FIRST)
    project.run(FIRST)
    project.write("two.csv", SECOND)
    project.write("in.csv", SECOND)
    with open_transaction(postgres, "do 'begin perform from one for update; end'"):
        run = project.start("run")
        wait_for_a_lock(postgres)
        run.kill()
        run.communicate()
    assert (postgres.dump("one"), postgres.dump("two"), postgres.tables()) == (
        "1:a 2:b",
        "1:a 2:b",
        ["one", "two"],
    )
    project.run()
    assert postgres.dump("one") == postgres.dump("two") == "2:B 3:c"


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_runs_on_one_file_take_turns(project, make_database, engine):
    db = make_database(engine)
    project.csv_to_table(db, UNKEYED, mode="append")
    project.write("in.csv", FIRST)
    runs = [project.start("run") for _ in range(4)]
    assert [run.communicate(timeout=60)[1] for run in runs] == [""] * 4
    assert db.column("select count(*) from target") == ["8"]


def test_sqlite_does_not_invent_a_key(project, sqlite):
    sqlite.run("create table target (id integer primary key, name text)")
    project.csv_to_table(sqlite, nullable(id="integer", name="string"), mode="append")
    project.run("id,name\n,a\n", exits=None)
    assert project.exit_code != 0
    assert sqlite.dump("target") == ""


def test_a_row_that_a_trigger_skips_fails_the_run(project, postgres):
    postgres.run(
        "create table target (id bigint primary key, name text);"
        "create function skip() returns trigger language plpgsql as 'begin return null; end';"
        "create trigger skip before insert on target for each row when (new.id = 2)"
        " execute function skip()"
    )
    project.csv_to_table(postgres, mode="append")
    assert "trigger" in project.run(FIRST, exits=13).messages()
    assert postgres.dump("target") == ""


def test_a_key_holds_across_inherited_tables(project, postgres):
    postgres.run(
        "create table target (id bigint primary key, name text);"
        "create table child () inherits (target); insert into child values (2, 'x')"
    )
    project.csv_to_table(postgres, mode="append")
    project.run(FIRST, exits=17)
    assert postgres.dump("target") == "2:x"
