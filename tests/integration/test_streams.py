"""A file that one query reads is checked as it passes, and not staged."""

import pytest
from projects import ITEM, sink

MANY = 10_000  # Several batches.
UUID = "0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a"


def items(*last):
    return "\n".join(["id,name", *(f"{n},x" for n in range(1, MANY + 1)), *last, ""])


def step_over_file(project, db, sql, contract=ITEM, **more):
    project.define(
        contracts={"Row": contract},
        pipeline={
            "t": {"extract": "in", "contract": "Row"},
            **more,
            "s": {"sql": sql},
            "out": {"load": "out", "from": "s"},
        },
        assets={"in": {"path": "in.csv"}, "out": sink("target")},
        resources={"db": db},
    )


# A type, a rule, its argument, a value that keeps it and one that breaks it.
RULES = [
    ("integer", "gt", 0, "1", "0"),
    ("integer", "le", 9, "9", "10"),
    ("integer", "values", [1, 3], "3", "2"),
    ("decimal(6,2)", "ge", 0, "0.00", "-0.01"),
    ("decimal(6,2)", "values", ["1.5"], "1.50", "0.15"),
    ("decimal(38,9)", "lt", 1, "0.999999999", "18446744073.709551616"),
    ("float", "ge", 0, "-0.0", "NaN"),
    ("float", "lt", 1, "-Infinity", "Infinity"),
    ("string", "lt", "a", "Z", "é"),
    ("string", "values", ["a"], "a", "A"),
    ("string", "pattern", "^a$", "a", '"a\n"'),
    ("string", "min_length", 2, "ab", "é"),
    ("string", "max_length", 1, "é", "ab"),
    ("boolean", "values", [True], "true", "false"),
    ("date", "ge", "2020-01-01", "2020-01-01", "2019-12-31"),
    ("time", "lt", "12:00:00", "11:59:59.999999", "12:00:00"),
    ("timestamptz", "ge", "2020-01-01T00:00:00Z", "2020-01-01T00:00:00Z", "2020-01-01T00:30:00+01"),
    ("interval", "le", "30 days", "1 month", "1 month 1 second"),
    ("integer", "not_null", None, "1", ""),
    ("integer", "type", None, "1", "1.5"),
    ("decimal(3,2)", "type", None, "9.99", "10"),
]


def test_each_rule_finds_a_bad_last_row(project, sqlite):
    for kind, rule, argument, good, bad in RULES:
        column = {"type": kind} | ({} if argument is None else {rule: argument})
        contract = {"columns": {"id": "integer", "v": column}}
        step_over_file(project, sqlite, "select count(*) n from t", contract)
        rows = "id,v\n" + f"1,{good}\n" * 5000
        project.run(rows)
        answer = project.run(f"{rows}2,{bad}\n", exits=17)
        assert answer.broken_rules() == {f"v.{rule}": 1}
        assert answer.samples()[0]["line"] == 5002
        assert sqlite.dump("target") == "5000"


def test_a_repeat_is_found_in_any_spelling(project, sqlite):
    for kind, first, second in [
        ("integer", "0", "-0"),
        ("integer", "7", "+07"),
        ("decimal(38,2)", "1" + "0" * 30, "1" + "0" * 30 + ".0"),
        ("decimal(6,2)", "-1.5", "-1.50"),
        ("float", "0", "-0.0"),
        ("float", "NaN", "nan"),
        ("string", "é" * 20, '"' + "é" * 20 + '"'),
        ("boolean", "true", "TRUE"),
        ("uuid", UUID, UUID.upper()),
        ("date", "2020-01-01", "2020-01-01"),
        ("time", "01:00:00", "01:00:00.0"),
        ("timestamptz", "2020-01-01T00:00:00Z", "2020-01-01T01:00:00+01:00"),
    ]:
        column = {"type": kind, "unique": True, "nullable": True}
        contract = {"columns": {"id": "integer", "v": column}}
        step_over_file(project, sqlite, "select count(*) n from t", contract)
        rows = f"id,v\n1,{first}\n" + "2,\n" * 3000
        project.run(rows)
        assert project.run(f"{rows}3,{second}\n", exits=17).broken_rules() == {"v.unique": 2}


def test_a_repeat_is_found_among_more_keys_than_memory_holds(project, sqlite):
    contract = {"columns": {"id": "integer"}, "key": ["id"]}
    step_over_file(project, sqlite, "select count(*) n from t", contract)
    rows = "id\n" + "\n".join(map(str, range(2_200_000)))
    project.run(rows)
    assert project.run(rows + "\n5", exits=17).broken_rules() == {"key": 2}
    assert sqlite.dump("target") == "2200000"


@pytest.mark.parametrize(
    "sql",
    [
        "select * from t",
        "select * from t where id = 1",
        "select * from t where false",
        "select * from t order by id limit 1",
        "select count(*) n from (select * from t limit 0) u",
        "select exists (select 1 from t) n",
        "select 1 / id n from t",
    ],
)
def test_rows_are_checked_whether_or_not_the_query_needs_them(project, sqlite, sql):
    step_over_file(project, sqlite, sql)
    for last, broken in {"0,x": {"id.gt": 1}, "1,y": {"key": 2}}.items():
        assert project.run(items(last), exits=17).broken_rules() == broken
    assert sqlite.tables() == []


def test_a_query_gets_every_row_however_often_it_reads_them(project, sqlite):
    for sql, expected in {
        "select count(*) n from t where id in (select id + 1 from t)": MANY - 1,
        "select (select max(id) from t) + (select min(id) from t) n": MANY + 1,
        "with c as (from_t) select id n from c where id = (select max(id) from c)": MANY,
        "with c as (from_t) select (select max(id) from c) + (select min(id) from c) n": MANY + 1,
        "select max(c) n from (select count(*) over (partition by name) c from t) u": MANY,
        "select max(id) n from (select id, count(*) over (partition by id) c from t) u"
        " where c = 1": MANY,
        "select id n from (select *, row_number() over (partition by name order by id desc) r"
        " from t) u where r = 1": MANY,
        "select count(distinct id) + count(distinct name) n from t": MANY + 1,
        "select count(*) n from (select id from t intersect select id from t) u": MANY,
        "with recursive r(n) as (select 1 union all select n + 1 from r"
        " where n < 5 and n in (select id from t)) select max(n) n from r": 5,
        "with recursive r(n) as (select 1 union all select n + 1 from r"
        " where n < 5 and exists (select 1 from t where id = n)) select max(n) n from r": 5,
        "select count(*) n from (select * from t limit 0) u": 0,
    }.items():
        step_over_file(project, sqlite, sql.replace("from_t", "select * from t"))
        answer = project.run(items())
        assert sqlite.dump("target") == str(expected), sql
        assert answer["nodes"]["t"]["rows"] == MANY


def test_text_outlives_its_batch(project, duckdb):
    sql = "select id, trim(name) as name, lag(name, 3000) over (order by id) as before from t"
    step_over_file(project, duckdb, sql)
    project.run("id,name\n" + "".join(f'{n}," {n:030} "\n' for n in range(1, MANY + 1)))
    right = "name = lpad(id::text, 30, '0') and before::bigint = id - 3000"
    assert duckdb.column(f"select count(*) from target where {right}") == [str(MANY - 3000)]


def test_show_can_read_a_file_that_a_checked_step_reads_too(project, sqlite):
    first = {"sql": "select id - 1 + 1 as id, name from t", "contract": "Row"}
    step_over_file(project, sqlite, "select count(*) n from t join a using (id)", a=first)
    project.write("in.csv", items())
    assert project.show("s") == [(str(MANY),)]


def test_references_and_min_rows_are_checked(project, sqlite):
    step_over_file(project, sqlite, "select * from t", ITEM | {"min_rows": MANY + 1})
    project.run(items(), exits=17)
    project.write("parents.csv", items())
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "parents": {"extract": "parents", "contract": "Row"},
            "t": {
                "extract": "in",
                "contract": "Row",
                "references": [{"columns": ["id"], "to": "parents"}],
            },
            "out": {"load": "out", "from": "t"},
        },
        assets={"in": {"path": "in.csv"}, "parents": {"path": "parents.csv"}, "out": sink("t")},
        resources={"db": sqlite},
    )
    assert list(project.run(items("99999,x"), exits=17).broken_rules().values()) == [1]
    assert sqlite.tables() == []


@pytest.mark.parametrize("mode", ["append", "merge", "replace"])
def test_a_late_doubt_leaves_the_table_as_it_was(project, db, mode):
    project.csv_to_table(db, mode=mode)
    project.run("id,name\n99999,old\n")
    answer = project.run(items("1,again"), exits=17)
    assert answer.broken_rules() == {"key": 2}
    assert (answer["retries"], answer["nodes"]["raw"]["rows"]) == (0, MANY + 1)
    assert (db.tables(), db.dump("target")) == (["target"], "99999:old")


def test_a_late_doubt_leaves_no_file(project):
    project.define(
        contracts={"Row": ITEM},
        pipeline={"t": {"extract": "in", "contract": "Row"}, "out": {"load": "out", "from": "t"}},
        assets={"in": {"path": "in.csv"}, "out": {"path": "out.csv", "write_mode": "replace"}},
    )
    project.run(items("1,again"), exits=17)
    assert sorted(path.name for path in project.folder.iterdir()) == ["in.csv", "pactline.yaml"]
