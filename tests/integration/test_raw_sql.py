"""Hand-written SQL for a dialect, in place of a transformation's portable query."""

import pytest
from projects import ITEM, sink, table

ROWS = "create table items (id integer, name text); insert into items values (1, 'a'), (2, 'b')"
PORTABLE = "select id, 'portable' as name from source"
RAW = "select id, 'raw' as name from source"


def define(project, db, raw, *, sql=PORTABLE, allow=True, dialect=None, **parameters):
    """`raw` reads `source`: a step that multiplies the ids of `items` by ten."""
    db.run(ROWS)
    transformation = {
        "inputs": {"source": "Item"},
        "parameters": parameters,
        "outputs": {"result": "Item"},
        "raw_sql": {dialect or db.engine: raw},
    }
    project.define(
        contracts={"Item": ITEM},
        transformations={"Label": transformation | ({"sql": sql} if sql else {})},
        pipeline={
            "t": {"extract": "in", "contract": "Item"},
            "tens": {"sql": "select id * 10 as id, name from t"},
            "labelled": {"step": "Label", "inputs": {"source": "tens"}},
            "out": {"load": "out", "from": "labelled"},
        },
        assets={"in": table("items"), "out": sink("target")},
        resources={"db": db},
        settings={"allow_raw_sql": allow},
    )


def warnings(answer):
    return [(d["code"], d["node"]) for d in answer["diagnostics"] if d["severity"] == "warning"]


def test_raw_sql_runs_with_a_warning(project, db):
    define(project, db, RAW + "; -- the end")
    report = project.run()
    assert warnings(report) == warnings(project.call("plan")) == [("PMSQL201", "labelled")]
    assert (db.dump("target"), db.tables()) == ("10:raw 20:raw", ["items", "target"])
    assert sorted(project.show("labelled")) == [("10", "raw"), ("20", "raw")]


@pytest.mark.parametrize("why", [{"allow": False}, {"dialect": "postgresql"}], ids=str)
def test_otherwise_the_portable_query_runs(project, sqlite, why):
    define(project, sqlite, RAW, **why)
    assert warnings(project.run()) == []
    assert sqlite.dump("target") == "10:portable 20:portable"


@pytest.mark.parametrize("why", [{"allow": False}, {"dialect": "postgresql"}], ids=str)
def test_without_a_portable_query_there_is_no_plan(project, sqlite, why):
    define(project, sqlite, RAW, sql=None, **why)
    assert "has no portable `sql`" in project.run(exits=12).messages()


def test_a_misspelt_dialect_is_pointed_out(project, sqlite):
    define(project, sqlite, RAW, dialect="sqlight")
    assert "no engine `sqlight`" in project.call("validate").messages()


def test_raw_sql_may_have_its_own_ctes_and_column_order(project, db):
    define(project, db, "with s as (select * from source) select name, id from s", sql=None)
    project.run()
    assert db.dump("target") == "10:a 20:b"


def test_parameters_are_bound(project, db):
    raw = "select id, :label || ':label' as name /* :other */ from source where id > :least"
    define(project, db, raw, label="string", least={"type": "integer", "default": 10})
    label = ["--param", "labelled.label=it's $1 ? --"]
    project.call("run", *label)
    assert db.dump("target") == "20:it's $1 ? --:label"
    assert "it'" not in project.human("compile", *label)[0]


def test_an_undeclared_parameter_is_an_error(project, sqlite):
    define(project, sqlite, RAW + " where id > :least")
    assert "least" in project.call("validate", exits=10).messages()


def test_postgresql_casts_and_quotes_are_not_parameters(project, postgres):
    define(project, postgres, r"select id::bigint, $$:a;$$ || E'\':b' as name from source")
    project.run()
    assert postgres.dump("target") == "10::a;':b 20::a;':b"


@pytest.mark.parametrize(
    ("columns", "broken"),
    [
        ("id - 10 as id, name", {"id.gt": 1}),
        ("id, nullif(name, 'a') as name", {"name.not_null": 1}),
        ("1 as id, name", {"key": 2}),
    ],
)
def test_the_output_is_checked(project, db, columns, broken):
    define(project, db, f"select {columns} from source")
    assert project.run(exits=17).broken_rules() == broken
    assert db.tables() == ["items"]


@pytest.mark.parametrize("columns", ["id", "name as id, name", "id + 0.5 as id, name"])
def test_the_output_must_have_the_contracts_shape(project, db, columns):
    define(project, db, f"select {columns} from source")
    project.run(exits=17)
    assert db.tables() == ["items"]


@pytest.mark.parametrize(
    "raw",
    [
        "delete from items returning id, name",
        f"{RAW}; delete from items",
        "with gone as (delete from items returning id, name) select * from gone",
    ],
)
def test_raw_sql_cannot_write(project, db, raw):
    define(project, db, raw)
    project.run(exits=None)
    assert project.exit_code in (10, 13)
    assert (db.dump("items"), db.tables()) == ("1:a 2:b", ["items"])


def test_raw_sql_cannot_write_through_a_function(project, postgres):
    define(project, postgres, "select id, clear() as name from source")
    postgres.run(
        "create function clear() returns text as $$delete from items; select 'x'$$ language sql"
    )
    project.run(exits=13)
    assert (postgres.dump("items"), postgres.tables()) == ("1:a 2:b", ["items"])


def over_tables(project, db, raw, contract=ITEM, **tables):
    """A raw step whose inputs, the keys of `tables`, read the tables that the values name."""
    project.define(
        contracts={"Row": contract},
        transformations={
            "Raw": {
                "inputs": dict.fromkeys(tables, "Row"),
                "outputs": {"result": "Row"},
                "raw_sql": {db.engine: raw},
            }
        },
        pipeline={name: {"extract": name, "contract": "Row"} for name in tables}
        | {"result": {"step": "Raw"}, "out": {"load": "out", "from": "result"}},
        assets={name: table(stored) for name, stored in tables.items()} | {"out": sink("target")},
        resources={"db": db},
        settings={"allow_raw_sql": True},
    )


def test_an_input_may_be_named_like_its_table(project, db):
    db.run(ROWS)
    over_tables(project, db, "select * from items where id = 2", items="items")
    project.run()
    assert db.dump("target") == "2:b"


def test_an_input_does_not_hide_the_table_of_another(project, db):
    db.run(f"{ROWS}; create table fresh as select 3 as id, 'c' as name")
    raw = "select * from items union all select * from previous"
    over_tables(project, db, raw, items="fresh", previous="items")
    project.run()
    assert db.dump("target") == "1:a 2:b 3:c"


def test_raw_sql_sees_decimals_as_numbers(project, db):
    db.run("create table prices (price decimal(10,2)); insert into prices values (9.5), (10.25)")
    raw = "select price * 2 as price from source where price > 10"
    over_tables(project, db, raw, {"columns": {"price": "decimal(10,2)"}}, source="prices")
    assert project.show("result") == [("20.50",)]
