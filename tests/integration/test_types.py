"""Every type, to its limits, through every engine."""

import csv
import io

import pytest
from projects import nullable, sink, table

VALUES = {
    "integer": ["-9223372036854775808", "9223372036854775807", "0"],
    "decimal(38,0)": ["9" * 38, "-" + "9" * 38, "10000"],
    "decimal(38,38)": ["0." + "9" * 38, "-0." + "0" * 37 + "1", "0." + "0" * 38],
    "decimal(18,5)": ["1234567890123.45678", "-0.00010", "10000.00000"],
    "decimal(4,1)": ["999.9", "-0.1", "0.0"],
    "float": ["0.1", "1.7976931348623157e+308", "5e-324", "-Infinity", "0.30000000000000004"],
    "string": ["😀 naïve", 'it\'s "so" \\', "0123", "a string that is longer than twelve bytes"],
    "boolean": ["true", "false"],
    "date": ["0001-01-01", "9999-12-31", "1969-12-31"],
    "time": ["00:00:00", "23:59:59.999999"],
    "timestamp": [
        "0001-01-01 00:00:00",
        "9999-12-31 23:59:59.999999",
        "1969-12-31 23:59:59.500000",
    ],
    "timestamptz": ["0001-01-01 00:00:00+00:00", "9999-12-31 23:59:59.999999+00:00"],
    "uuid": ["00000000-0000-0000-0000-000000000001", "ffffffff-0000-4000-8000-abcdefabcdef"],
    "json": ['{"b": 1.50,  "a": [null]}', '"text"', "12"],
    "binary": ["00ff", "5c00" * 20],
}
COLUMNS = {f"c{n}": name for n, name in enumerate(VALUES)}
ROWS = [(str(n), *((values + [None] * 9)[n] for values in VALUES.values())) for n in range(6)]
CONTRACT = {"columns": {"id": "integer", **nullable(**COLUMNS)["columns"]}, "key": ["id"]}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([["id", *COLUMNS], *rows])
    return text.getvalue()


def define_copy(project, source, name, target, contract=CONTRACT):
    project.define(
        contracts={"All": contract},
        pipeline={
            "rows": {"extract": "in", "contract": "All"},
            "out": {"load": "out", "from": "rows"},
        },
        assets={"in": table(name, "a"), "out": sink("copy", "b", decimals="text")},
        resources={"a": source, "b": target},
    )


def test_values_survive_files_tables_transfers_and_replaces(project, db, other_db):
    project.csv_to_table(db, CONTRACT, decimals="text")
    shifted = [(str(n), *row[1:]) for n, row in enumerate(reversed(ROWS))]
    project.run(as_csv(shifted))
    project.run(as_csv(ROWS))
    define_copy(project, db, "target", db)
    assert project.run()["rows_transferred"] == 0
    define_copy(project, db, "copy", other_db)
    assert project.run()["rows_transferred"] == len(ROWS)
    define_copy(project, other_db, "copy", db)
    assert sorted(project.show("rows")) == ROWS


def test_other_clients_read_the_same_values(project, db):
    types = nullable(d="decimal(9,3)", t="timestamp", z="timestamptz", u="uuid", day="date")
    project.csv_to_table(db, types)
    project.run(
        "d,t,z,u,day\n-12345.678,2024-02-29T13:00,2024-03-01 00:30:00+01:00,A0EEBC999C0B4EF8BB6D6BB9BD380A11,1999-12-31\n"
    )
    [(d, t, z, u, day)] = db.query("select * from target")
    assert (d, t, z[:22], day) == (
        "-12345.678",
        "2024-02-29 13:00:00",
        "2024-02-29 23:30:00+00",
        "1999-12-31",
    )
    assert u == "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.mark.parametrize(
    ("kind", "cell", "said"),
    [
        ("date", "2023-02-29", "is not a day"),
        ("date", "2024-01-01 10:00", "time of day"),
        ("timestamp", "2024-01-01 10:00+02", "has a time zone"),
        ("timestamp", "2024-01-01 10:00:00.1234567", "past microseconds"),
        ("timestamptz", "2024-01-01 10:00", "has no time zone"),
        ("float", "1e999", "out of range"),
        ("boolean", "2", "is not a boolean"),
        ("json", "{a}", "is not json"),
    ],
)
def test_a_cell_is_never_adjusted_to_fit(project, sqlite, kind, cell, said):
    project.csv_to_table(sqlite, nullable(c=kind))
    assert said in project.run(f"c\n{cell}\n", exits=17).messages()


def test_sqlite_refuses_what_it_would_change(project, sqlite):
    project.csv_to_table(sqlite, nullable(d="decimal(30,2)", f="float"))
    assert len(project.call("plan")["transactions"][0]["loads"][0]["lossy_types"]) == 2
    project.run("d,f\n1234567890123.45,1\n1234567890123450000,2\n")
    assert sqlite.column("select d from target") == ["1234567890123.45", "1234567890123450000"]
    assert "PMSQL204" in project.run("d,f\n12345678901234.56,1\n", exits=13).messages()
    assert "NaN" in project.run("d,f\n1,NaN\n", exits=13).messages()
    steps = {"s": "select d + 0.01 as d from t"}
    sqlite.run("alter table target rename to t")
    project.steps_over(sqlite, {"t": nullable(d="decimal(30,2)")}, steps, load="s")
    assert "PMSQL204" in project.run(exits=13).messages()


@pytest.mark.parametrize(
    ("engine", "declared", "kind", "good", "shown", "bad"),
    [
        ("sqlite", "integer", "integer", "'7'", "7", "'seven'"),
        ("sqlite", "text", "integer", "'7'", "7", "'7.5'"),
        ("sqlite", "numeric", "decimal(5,2)", "0.1 + 0.2", "0.30", "1.005"),
        ("sqlite", "", "string", "'7'", "7", "7"),
        ("sqlite", "text", "string", "'é'", "é", "cast(x'ff' as text)"),
        (
            "sqlite",
            "datetime",
            "timestamp",
            "'2024-01-02T03:04'",
            "2024-01-02 03:04:00",
            "1704164640",
        ),
        ("sqlite", "boolean", "boolean", "1", "true", "2"),
        ("postgresql", "numeric", "decimal(5,2)", "1.5000", "1.50", "1.005"),
        ("postgresql", "numeric(5,2)", "decimal(5,2)", "1", "1.00", "'NaN'"),
        ("postgresql", "numeric", "integer", "7.0", "7", "1e19"),
        ("postgresql", "integer", "decimal(3,1)", "7", "7.0", "100"),
        ("postgresql", "date", "date", "'2024-01-02'", "2024-01-02", "'infinity'"),
        ("duckdb", "decimal(9,4)", "decimal(5,2)", "1.5", "1.50", "1.005"),
        ("duckdb", "ubigint", "integer", "7", "7", "9223372036854775808"),
        (
            "duckdb",
            "timestamp_ns",
            "timestamp",
            "'2024-01-02'",
            "2024-01-02 00:00:00",
            "'2024-01-02 00:00:00.000000001'",
        ),
        ("duckdb", "varchar", "string", "'a'", "a", "chr(0)"),
    ],
)
def test_stored_values_are_checked_one_by_one(
    project, make_database, engine, declared, kind, good, shown, bad
):
    db = make_database(engine)
    db.run(f"create table t (c {declared}); insert into t values ({good})")
    project.steps_over(
        db, {"t": {"columns": {"c": {"type": kind, "unique": True, "values": [shown]}}}}, {}
    )
    assert project.show("t") == [(shown,)]
    db.run(f"insert into t values ({bad})")
    assert project.call("show", "t", exits=17).broken_rules() == {"c.type": 1}


@pytest.mark.parametrize(
    ("engine", "setup", "declared"),
    [
        ("sqlite", "select 1", "text collate nocase"),
        ("duckdb", "select 1", "varchar collate nocase"),
        ("duckdb", "select 1", "enum ('b', 'a', 'A')"),
        ("postgresql", "create type e as enum ('b', 'a', 'A')", "e"),
        (
            "postgresql",
            "create collation ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
            "text collate ci",
        ),
    ],
)
def test_a_column_s_collation_does_not_change_answers(
    project, make_database, engine, setup, declared
):
    db = make_database(engine)
    db.run(f"{setup}; create table t (c {declared}); insert into t values ('b'), ('a'), ('A')")
    steps = {
        "s": "select x.c, count(*) as n from t x join t y on x.c = y.c where x.c <> 'B' group by 1 order by 1"
    }
    project.steps_over(db, {"t": {"columns": {"c": "string"}, "key": ["c"]}}, steps)
    assert project.show("s") == [("A", "1"), ("a", "1"), ("b", "1")]
