"""PostgreSQL's quick ways to write a table leave what the slow ones would."""

import pytest
from projects import ITEM, UNKEYED, nullable, sink, table

MANY = 100_000  # From here on, a replace looks for a shortcut.
VALUES = {
    "integer": "1",
    "decimal(6,2)": "-1.5",
    "decimal(38,9)": "12345678901234567890123456789.000000001",
    "float": "0.1",
    "string": "é",
    "boolean": "true",
    "date": "0001-01-01",
    "time": "01:02:03.000004",
    "timestamp": "2020-01-01 01:02:03.000004",
    "timestamptz": "2020-01-01 01:02:03+00",
    "interval": "1 mon 2 days",
    "uuid": "0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a",
    "json": "[1,  2]",
    "array<string>": "{a,b}",
    "array<decimal(6,2)>": "{1.5,NULL}",
}


def copy(project, source, target, contract=ITEM, mode="replace", sql=None, **asset):
    """From the table `t` to the table `target`."""
    step = {"s": {"sql": sql, "contract": "Row"}} if sql else {}
    project.define(
        contracts={"Row": contract},
        pipeline={
            "t": {"extract": "t", "contract": "Row"},
            **step,
            "out": {"load": "out", "from": "s" if sql else "t"},
        },
        assets={
            "t": table("t", "db" if source is target else "far", **asset),
            "out": sink("target", mode=mode),
        },
        resources={"db": target} | ({} if source is target else {"far": source}),
    )


def counts(answer):
    return tuple(answer["loads"]["out"][what] for what in ["inserted", "updated", "deleted"])


def shape(db, name):
    columns = db.query(
        "select attname, format_type(atttypid, atttypmod), attcollation, attnotnull, relpersistence"
        f" from pg_attribute join pg_class c on c.oid = attrelid where relname = '{name}'"
        " and attnum > 0 order by attnum"
    )
    constraints = db.column(
        f"select pg_get_constraintdef(oid) from pg_constraint where conrelid = '{name}'::regclass"
    )
    return columns, sorted(constraints)


def test_each_way_into_a_table_gives_the_same_one(project, postgres, make_database):
    contract = nullable(**{f"c{n}": kind for n, kind in enumerate(VALUES)})
    row = ",".join(f'"{value}"' for value in VALUES.values())
    header = ",".join(contract["columns"])
    contract["columns"] |= {"id": ITEM["columns"]["id"], "name": {"type": "string", "unique": True}}
    contract["key"] = ["id"]
    project.csv_to_table(postgres, contract)
    project.run(f"{header},id,name\n{row},1,a\n{',' * len(VALUES)}2,b\n")
    expected = shape(postgres, "target"), postgres.dump("target")
    postgres.run(
        "alter table target rename to t;"
        'alter table t alter name type varchar(9) collate "C", alter id type int'
    )
    for sql in [None, f"select lower(name) as name, id + 0 as id, {header} from t"]:
        copy(project, postgres, postgres, contract, sql=sql)
        project.run()
        assert (shape(postgres, "target"), postgres.dump("target")) == expected
        postgres.run("drop table target")

    other = make_database("postgresql")
    copy(project, postgres, other, contract, "append")
    project.run()
    other.run("delete from target")
    assert counts(project.run()) == (2, 0, 0)
    assert (shape(other, "target"), other.dump("target")) == expected


def test_a_new_table_refuses_what_its_types_would_round(project, postgres):
    postgres.run("create table t (v numeric(6,3)); insert into t values (1.005)")
    for kind in ["decimal(6,2)", "integer"]:
        step = {"sql": "select v from t", "contract": "Narrow"}
        contracts, results = {"t": nullable(v="decimal(6,3)")}, {"Narrow": nullable(v=kind)}
        project.steps_over(postgres, contracts, {"s": step}, "s", results=results)
        assert project.run(exits=17).broken_rules() == {"v.type": 1}
    assert postgres.tables() == ["t"]


@pytest.fixture
def appending(project, sqlite, postgres):
    sqlite.run("create table t (id int, name text); insert into t values (1, 'a'), (40000, 'bb')")
    copy(project, sqlite, postgres, mode="append")


def test_an_append_respects_the_table_that_it_finds(project, postgres, appending):
    for columns, expected in {
        "name text, id int primary key": "a:1 bb:40000",
        '"ID" bigint primary key, "Name" text': "1:a 40000:bb",
        "id bigint primary key, x int default 7, name text, y bigint generated always as (id + 1)"
        " stored": "1:7:a:2 40000:7:bb:40001",
        "n serial, id bigint primary key, name text": "1:1:a 2:40000:bb",
        "id numeric(9,1) primary key, name varchar(2)": "1.0:a 40000.0:bb",
        "id smallint primary key, name text": None,
        "id bigint primary key, name varchar(1)": None,
        "id bigint primary key check (id < 9), name text": None,
        "id bigint primary key generated always as identity, name text": None,
    }.items():
        postgres.run(f"drop table if exists target; create table target ({columns})")
        answer = project.run(exits=None)
        assert postgres.dump("target") == (expected or ""), answer.messages()
        assert counts(answer) == (2, 0, 0) if expected else answer["status"] == "failed"


@pytest.mark.parametrize("key", ["primary key", "unique deferrable initially deferred", ""])
def test_an_append_does_not_repeat_a_key(project, postgres, appending, key):
    postgres.run(f"create table target (id bigint {key}, name text)")
    postgres.run("insert into target values (40000, 'old')")
    assert project.run(exits=17).broken_rules().keys() == {"key"}
    assert postgres.dump("target") == "40000:old"


def test_an_append_blames_the_step_that_fails(project, sqlite, postgres, appending):
    postgres.run("create table target (id bigint, name text)")
    project.define(
        contracts={"Row": UNKEYED},
        pipeline={
            "t": {"extract": "t", "contract": "Row"},
            "s": {"sql": "select 1 / (id - 1) as id, name from t"},
            "out": {"load": "out", "from": "s"},
        },
        assets={"t": table("t", "far"), "out": sink("target", mode="append")},
        resources={"db": postgres, "far": sqlite},
    )
    assert "`s` failed: division by zero (fix the data" in project.run(exits=13).messages()


def test_an_append_notices_rows_that_a_partition_skips(project, postgres, appending):
    postgres.run(
        "create table target (id bigint primary key, name text) partition by range (id);"
        "create table part partition of target default;"
        "create function skip() returns trigger language plpgsql as 'begin return null; end';"
        "create trigger skip before insert on part for each row when (new.id = 1)"
        " execute function skip()"
    )
    assert "did not apply" in project.run(exits=None).messages()
    assert postgres.dump("target") == ""


@pytest.mark.parametrize("backup", [sink("backup", "far"), {"path": "backup.csv"}])
def test_other_loads_read_a_table_as_it_was_before_the_append(project, postgres, sqlite, backup):
    postgres.run("create table target (id bigint primary key, name text)")
    postgres.run("insert into target values (1, 'old')")
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "new": {"extract": "in", "contract": "Row"},
            "old": {"extract": "old", "contract": "Row"},
            "add": {"load": "out", "from": "new"},
            "keep": {"load": "backup", "from": "old"},
        },
        assets={
            "in": {"path": "in.csv"},
            "old": table("target"),
            "out": sink("target", mode="append"),
            "backup": {"write_mode": "replace"} | backup,
        },
        resources={"db": postgres, "far": sqlite},
    )
    assert project.run("id,name\n2,new\n")["loads"]["keep"]["rows"] == 1


def test_a_replace_from_a_table_beside_it(project, postgres):
    postgres.run(
        "create table t (extra int, name text, id int primary key);"
        "insert into t values (0, 'a', 1), (0, 'b', 2), (0, 'c', 3);"
        "create table target (id bigint primary key, name text, note text);"
        "insert into target values (1, 'a', 'kept'), (2, 'x', 'kept'), (4, 'd', 'gone')"
    )
    copy(project, postgres, postgres)
    assert counts(project.run()) == (1, 1, 1)
    assert postgres.dump("target") == "1:a:kept 2:b:kept 3:c:None"
    copy(project, postgres, postgres, where="id < 3")
    assert counts(project.run()) == (0, 0, 1)
    copy(project, postgres, postgres)
    postgres.run("update t set name = null where id = 3")
    assert project.run(exits=17).broken_rules() == {"name.not_null": 1}
    assert postgres.column("select count(*) from t") == ["3"]
    assert postgres.tables() == ["t", "target"]


def make_large(db, columns="id bigint primary key, name text"):
    db.run(
        "create table t (id bigint primary key, name text);"
        f"insert into t select n, n from generate_series(1, {MANY + 10}) n;"
        f"create table target ({columns}); insert into target (id, name) select * from t"
    )


def differences(db):
    one_way = "(select id, name from {} except all select id, name from {})"
    both = f"{one_way.format('t', 'target')} union all {one_way.format('target', 't')}"
    return db.query(f"{both} limit 3")


@pytest.mark.parametrize("sql", [None, "select id + 0 as id, name from t"])
def test_a_large_replace_writes_each_kind_of_difference(project, postgres, sql):
    make_large(postgres)
    contract = {"columns": ITEM["columns"] | nullable(name="string")["columns"], "key": ["id"]}
    copy(project, postgres, postgres, contract, sql=sql)
    for change, expected in {
        "select 1": (0, 0, 0),
        "update t set name = null where id = 1": (0, 1, 0),
        "update t set id = 999999 where id = 2": (1, 0, 1),
        "delete from t where id = 3": (0, 0, 1),
        "insert into t values (3, 'x'); update t set name = 'x' where id = 1": (1, 1, 0),
        "update t set name = 'y'": (MANY + 10, 0, MANY + 10),
    }.items():
        postgres.run(change)
        assert counts(project.run()) == expected, change
        assert differences(postgres) == []
    assert postgres.tables() == ["t", "target"]


def test_a_large_replace_exchanges_unique_values_and_removes_null_keys(project, postgres):
    make_large(postgres, "id bigint unique, name text unique")
    postgres.run("update t set name = 3 - id where id < 3; insert into target values (null, 'x')")
    copy(project, postgres, postgres)
    assert counts(project.run()) == (2, 0, 3)
    assert differences(postgres) == []


@pytest.mark.parametrize(
    ("setup", "kept"),
    [
        (
            "alter table target add note text; update target set note = 'x' where id = 1",
            "select note from target where id = 1",
        ),
        (
            "create table child (id bigint references target on delete cascade, note text);"
            "insert into child values (1, 'x')",
            "select note from child",
        ),
    ],
)
def test_a_large_replace_of_every_row_keeps_what_is_not_its_own(project, postgres, setup, kept):
    make_large(postgres)
    postgres.run(f"{setup}; update t set name = 'y'")
    copy(project, postgres, postgres)
    assert counts(project.run()) == (0, MANY + 10, 0)
    assert (differences(postgres), postgres.column(kept)) == ([], ["x"])


def test_a_large_replace_fires_no_delete_trigger_for_a_row_that_stays(project, postgres):
    postgres.run(
        "create table t (id bigint primary key, name text);"
        f"insert into t select n, 'new' from generate_series(1, {MANY}) n;"
        "create table target (id bigint primary key, name text) partition by range (id);"
        "create table part partition of target default;"
        "insert into target select id, 'old' from t; create table gone (id bigint);"
        "create function note() returns trigger language plpgsql as"
        " 'begin insert into gone values (old.id); return old; end';"
        "create trigger note after delete on part for each row execute function note()"
    )
    copy(project, postgres, postgres)
    project.run()
    assert (differences(postgres), postgres.column("select count(*) from gone")) == ([], ["0"])
