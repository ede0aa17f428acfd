"""`on_invalid`, `max_invalid`, `references` and `min_rows`."""

import re
from datetime import datetime
from decimal import Decimal

import pytest
import yaml
from projects import ITEM, nullable, sink, table
from test_types import COLUMNS, CONTRACT, ROWS, as_csv

MIXED = "id,name\n1,a\n0,b\nx12,c\n4,\n5,e\n"
REJECT = {"on_invalid": "reject"}
QUARANTINE = {"on_invalid": "quarantine", "quarantine": "bad"}
CHILD = {"columns": {"id": "integer", **nullable(parent="integer")["columns"]}, "key": ["id"]}
FILE = {"path": "in.csv"}


def define(project, db, policy, contract=ITEM, source=FILE, mode="replace", step=None, **resources):
    """The policy is that of `step` if there is one, and otherwise that of the extract."""
    pipeline = {"raw": {"extract": "in", "contract": "Row"} | ({} if step else policy)}
    if step:
        pipeline["step"] = {"sql": step, "contract": "Item"} | policy
    project.define(
        contracts={"Row": contract, "Item": ITEM},
        pipeline=pipeline | {"out": {"load": "out", "from": "step" if step else "raw"}},
        assets={"in": source, "out": sink("target", mode=mode), "bad": table("bad")},
        resources={"db": db, **resources},
    )


def quarantined(db, columns="id, name, _rule"):
    return sorted(db.query(f"select {columns} from bad"), key=str)


def test_reject_drops_counts_and_reports(project, db):
    define(project, db, REJECT)
    answer = project.run(MIXED)
    assert (db.dump("target"), db.tables()) == ("1:a 5:e", ["target"])
    assert (answer["nodes"]["raw"]["invalid"], answer["loads"]["out"]["rows"]) == (3, 2)
    assert answer.broken_rules() == {"id.gt": 1, "id.type": 1, "name.not_null": 1}
    assert sorted(sample["line"] for sample in answer.samples()) == [3, 4, 5]


def test_quarantine_keeps_the_text_the_rule_the_line_and_the_run(project, db):
    define(project, db, QUARANTINE)
    first = project.run('id,name\n1,"a\nb"\n-007,"x,""y"""\nx12, c \n')["run_id"]
    project.run("id,name\n2,b\n")
    last = project.run("name,id\nc,3\n,4\n")["run_id"]
    assert db.dump("target") == "3:c"
    assert quarantined(db, "*") == [
        ("-007", 'x,"y"', "id.gt", "4", first),
        ("4", None, "name.not_null", "3", last),
        ("x12", " c ", "id.type", "5", first),
    ]


def test_a_row_that_breaks_several_rules_is_kept_once_with_all(project, db):
    define(project, db, QUARANTINE, ITEM | {"checks": {"low": "id < 9", "not_z": "name <> 'z'"}})
    assert project.run("id,name\n1,a\n0,\n9,z\nx,\n")["nodes"]["raw"]["invalid"] == 3
    assert {key: set(rules.split(", ")) for key, rules in quarantined(db, "id, _rule")} == {
        "0": {"id.gt", "name.not_null"},
        "9": {"low", "not_z"},
        "x": {"id.type", "name.not_null"},
    }


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("integer", "1", ["1.5", "9223372036854775808", "1,0,0"]),
        ("decimal(4,2)", "1.25", ["1.255", "100", "NaN"]),
        ("date", "2024-02-29", ["2023-02-29", "01/02/24"]),
        ("timestamptz", "2024-01-01 00:00:00+00:00", ["2024-01-01 25:00:00Z"]),
        ("boolean", "true", ["maybe"]),
        ("uuid", "00000000-0000-0000-0000-000000000001", ["1"]),
        ("json", "[1]", ["{a}"]),
    ],
)
def test_a_cell_that_does_not_parse_never_becomes_a_null(project, sqlite, kind, good, bad):
    define(project, sqlite, QUARANTINE, nullable(c=kind))
    project.run("c\n" + "".join(f'"{cell}"\n' for cell in [good, *bad]))
    assert project.show("raw") == [(good,)]
    assert sqlite.column("select count(*) from target") == ["1"]
    assert set(quarantined(sqlite, "c, _rule")) == {(cell, "c.type") for cell in bad}


def test_ragged_and_undecodable_rows_are_invalid_and_lose_no_text(project, db):
    define(project, db, QUARANTINE)
    project.run(b"id,name\n1,a\n2\n3,c,surplus\n4,caf\xe9\n5,n\0l\n6,f\n")
    assert db.dump("target") == "1:a 6:f"
    rows = quarantined(db, "_line, id, name, _rule")
    assert [row[:2] for row in rows] == [("3", "2"), ("4", "3"), ("5", "4"), ("6", "5")]
    assert "surplus" in str(rows[1])


def test_an_open_quote_fails_rather_than_drop_the_rows_after_it(project, sqlite):
    define(project, sqlite, REJECT)
    assert "quote" in project.run('id,name\n1,a\n2,"b\n3,c\n4,d\n', exits=17).messages()
    assert sqlite.tables() == []


@pytest.mark.parametrize("source", [FILE, table("source")], ids=["file", "table"])
def test_every_row_of_a_repeated_key_is_invalid(project, db, source):
    db.run(
        "create table source (id bigint, name text);"
        "insert into source values (1, 'a'), (2, 'b'), (2, 'b'), (3, 'c'), (3, null), (null, 'n')"
    )
    define(project, db, QUARANTINE, source=source)
    project.run("id,name\n1,a\n2,b\n2,b\n3,c\n3,\n,n\n")
    assert db.dump("target") == "1:a"
    assert quarantined(db) == [
        ("2", "b", "key"),
        ("2", "b", "key"),
        ("3", "c", "key"),
        ("3", None, "name.not_null, key"),
        (None, "n", "id.not_null"),
    ]


def test_nulls_do_not_repeat_a_unique_value(project, db):
    contract = {
        "columns": {"id": "integer", "n": {"type": "integer", "nullable": True, "unique": True}}
    }
    define(project, db, REJECT, contract)
    project.run("id,n\n1,\n2,\n3,7\n4,07\n5,x\n")
    assert db.dump("target") == "1:None 2:None"


@pytest.mark.parametrize(
    ("limit", "exits"),
    [(3, 0), (2, 17), (0, 17), ("60%", 0), ("59.999%", 17), ("100%", 0)]
    + [(limit, 10) for limit in [-1, 1.5, "101%", "some"]],
)
def test_max_invalid(project, sqlite, limit, exits):
    define(project, sqlite, QUARANTINE | {"max_invalid": limit})
    answer = project.run(MIXED, exits=exits)
    assert ("max_invalid" in answer.messages()) or exits != 17
    assert sqlite.tables() == ([] if exits else ["bad", "target"])


def test_an_empty_source_is_within_any_limit(project, sqlite):
    define(project, sqlite, QUARANTINE | {"max_invalid": "0%"}, source=FILE | {"allow_empty": True})
    project.run("id,name\n1,a\n")
    project.run("id,name\n")
    assert (sqlite.dump("target"), sqlite.dump("bad")) == ("", "")


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"on_invalid": "quarantine"}, "quarantine"),
        ({"on_invalid": "rejekt"}, "`reject`"),
        ({"quarantine": "bad"}, "on_invalid: quarantine"),
        ({"max_invalid": 1}, "on_invalid: reject"),
        (QUARANTINE | {"quarantine": "baad"}, "`bad`"),
        (QUARANTINE | {"quarantine": "out"}, "out"),
        ({"references": [{"columns": ["id"], "to": "rwa"}]}, "`raw`"),
        ({"references": [{"columns": ["di"], "to": "raw"}]}, "`di`"),
        ({"references": [{"columns": ["name"], "to": "raw"}]}, "string"),
        ({"references": [{"columns": ["id", "name"], "to": "raw"}]}, "column"),
    ],
)
def test_a_mistaken_policy_is_reported_offline(project, sqlite, policy, words):
    define(project, sqlite, policy)
    answer = project.call("validate", exits=None)
    assert project.exit_code in {10, 12}
    assert words in answer.messages()


@pytest.mark.parametrize(("mode", "exits"), [("replace", 17), ("history", 17), ("merge", 0)])
def test_rows_that_are_all_invalid_do_not_empty_a_table(project, sqlite, mode, exits):
    define(project, sqlite, QUARANTINE, mode=mode)
    project.run("id,name\n1,a\n")
    before = sqlite.dump("target")
    project.run("id,name\n0,b\n", exits=exits)
    assert (sqlite.dump("target"), len(quarantined(sqlite))) == (before, 0 if exits else 1)


def test_rows_that_are_all_invalid_in_two_nodes_do_not_empty_a_table(project, sqlite):
    define(project, sqlite, REJECT, step="select id - 1 as id, name from raw")
    project.run("id,name\n2,a\n")
    project.run("id,name\n1,a\n", exits=17)
    assert sqlite.dump("target") == "1:a"


@pytest.mark.parametrize("source", [FILE, table("source")], ids=["file", "table"])
def test_min_rows_counts_valid_rows(project, sqlite, source):
    sqlite.run(
        "create table source (id bigint, name text); insert into source values (1, 'a'), (0, 'b')"
    )
    define(project, sqlite, REJECT, ITEM | {"min_rows": 2}, source)
    assert "1 valid row," in project.run("id,name\n1,a\n0,b\n", exits=17).messages()
    define(project, sqlite, REJECT, ITEM | {"min_rows": 1}, source)
    project.run()
    assert sqlite.dump("target") == "1:a"


def test_min_rows_of_a_step(project, db):
    db.run("create table source (id bigint, name text); insert into source values (1, 'a')")
    step = {"sql": "select * from source where id > 1", "contract": "Some"}
    project.steps_over(
        db, {"source": ITEM}, {"s": step}, "s", results={"Some": ITEM | {"min_rows": 1}}
    )
    assert project.run(exits=17).broken_rules() == {"min_rows": 0}
    assert db.tables() == ["source"]


def test_a_table_is_screened_in_its_database(project, db):
    db.run(
        "create table source (id bigint, name text); insert into source values (1, 'a'), (0, 'b'), (3, null)"
    )
    define(project, db, QUARANTINE, source=table("source"))
    assert project.run()["rows_transferred"] == 0
    assert (db.dump("target"), db.tables()) == ("1:a", ["bad", "source", "target"])
    assert quarantined(db, "id, _rule, _line") == [
        ("0", "id.gt", None),
        ("3", "name.not_null", None),
    ]


def test_sqlite_values_of_the_wrong_type_are_quarantined_as_they_are(project, sqlite, db):
    sqlite.run(
        "create table source (id, day); insert into source values (1, '2024-01-01'),"
        "('x', '2024-01-01'), (2.5, '2024-01-01'), (4, '2024-02-30'), (5, 20240101), (6, x'ff00')"
    )
    contract = nullable(id="integer", day="date")
    define(project, db, QUARANTINE, contract, table("source", "from"), **{"from": sqlite})
    project.run()
    assert db.dump("target") == "1:2024-01-01"
    rows = quarantined(db, "id, day")
    assert [key for key, _ in rows] == ["2.5", "4", "5", "6", "x"]
    assert [day for _, day in rows[1:3]] == ["2024-02-30", "20240101"]


def test_a_step_never_sees_an_invalid_row(project, db):
    db.run(
        "create table source (id bigint, name text); insert into source values (2, '7'), (0, 'x')"
    )
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row", **REJECT},
            "s": {"sql": "select id from raw where 10 / id > 1 and cast(name as integer) = 7"},
        },
        assets={"in": table("source")},
        resources={"db": db},
    )
    assert project.show("s") == [("2",)]


def test_a_step_s_rows_are_quarantined(project, db):
    db.run(
        "create table source (id bigint, name text); insert into source values (1, 'a'), (2, 'b')"
    )
    define(
        project, db, QUARANTINE, source=table("source"), step="select id - 1 as id, name from raw"
    )
    assert project.show("step") == [("1", "b")]
    assert db.tables() == ["source"]
    assert project.run()["rows_transferred"] == 0
    assert (db.dump("target"), quarantined(db)) == ("1:b", [("0", "a", "id.gt")])


def test_a_step_s_value_that_does_not_fit_its_type_is_invalid(project, db):
    db.run("create table source (id bigint); insert into source values (1), (1000)")
    step = {"sql": "select id as small from source", "contract": "Small", **REJECT}
    results = {"Small": {"columns": {"small": "decimal(2,0)"}}}
    project.steps_over(
        db, {"source": {"columns": {"id": "integer"}}}, {"s": step}, "s", results=results
    )
    assert project.run()["nodes"]["s"]["invalid"] == 1
    assert db.dump("target") == "1"


def value_of(kind, text):
    """A quarantine has each engine's own spelling."""
    if text is None:
        return None
    if kind.startswith(("decimal", "float")):
        return float(text) if kind == "float" else Decimal(text)
    if kind.startswith("timestamp"):
        return datetime.fromisoformat(text)
    if kind == "binary":
        return re.sub(r"\\x|x?'", "", text).lower()
    return {"1": "true", "0": "false"}.get(text, text) if kind == "boolean" else text


def by_value(rows):
    return [list(map(value_of, ["integer", *COLUMNS.values()], row)) for row in rows]


def test_every_type_keeps_its_value_in_a_quarantine(project, db):
    project.csv_to_table(db, CONTRACT, decimals="text")
    project.run(as_csv(ROWS))
    project.define(
        contracts={"Row": CONTRACT | {"checks": {"never": "id < 0"}}},
        pipeline={
            "raw": {"extract": "in", "contract": "Row", **QUARANTINE},
            "out": {"load": "out", "from": "raw"},
        },
        assets={
            "in": table("target"),
            "out": sink("copy", mode="append", decimals="text"),
            "bad": table("bad"),
        },
        resources={"db": db},
    )
    assert project.run()["rows_transferred"] == 0
    assert by_value(quarantined(db, ", ".join(["id", *COLUMNS]))) == by_value(ROWS)


def test_a_quarantine_grows_with_its_contract(project, db):
    define(project, db, QUARANTINE)
    project.run("id,name\n1,a\n0,b\n")
    db.run("drop table target")
    define(project, db, QUARANTINE, {"columns": {"id": "integer", "age": "integer"}})
    project.run("id,age\n1,1\n2,old\n")
    assert quarantined(db, "id, name, age") == [("0", "b", None), ("2", None, "old")]


def test_a_quarantine_commits_with_the_run(project, db):
    db.run("create table target (id bigint, name text check (name <> 'e'))")
    define(project, db, QUARANTINE)
    project.run(MIXED, exits=13)
    assert db.tables() == ["target"]


def define_family(project, db, parents, children, policy, **resources):
    references = [{"columns": ["parent"], "to": "parents"}]
    project.write("parents.csv", "id,name\n1,a\n0,invalid\n")
    project.write("children.csv", "id,parent\n1,1\n2,\n3,9\n4,0\n")
    project.define(
        contracts={"Parent": ITEM, "Child": CHILD},
        pipeline={
            "children": {"extract": "children", "contract": "Child", "references": references}
            | policy,
            "parents": {"extract": "parents", "contract": "Parent", **REJECT},
            "out": {"load": "out", "from": "children"},
        },
        assets={
            "parents": parents,
            "children": children,
            "out": sink("target"),
            "bad": table("bad"),
        },
        resources={"db": db, **resources},
    )


FAMILY = (
    "create table parents (id bigint, name text); insert into parents values (1, 'a'), (0, 'invalid');"
    "create table children (id bigint, parent bigint); insert into children values (1, 1), (2, null), (3, 9), (4, 0);"
)


@pytest.mark.parametrize(
    ("parents", "children"),
    [("db", "db"), ("file", "file"), ("file", "db"), ("db", "file"), ("db", "far"), ("far", "db")],
)
def test_an_orphan_is_invalid_and_so_is_the_child_of_an_invalid_row(
    project, db, sqlite, parents, children
):
    db.run(FAMILY)
    sqlite.run(FAMILY)
    places = [
        {"path": f"{name}.csv"} if place == "file" else table(name, place)
        for name, place in [("parents", parents), ("children", children)]
    ]
    define_family(project, db, *places, QUARANTINE, far=sqlite)
    answer = project.run()
    assert (answer["rows_transferred"] == 0) == (parents == children == "db")
    assert db.dump("target") == "1:1 2:None"
    assert quarantined(db, "id, parent") == [("3", "9"), ("4", "0")]
    assert sqlite.tables() == ["children", "parents"]


def test_an_orphan_fails_the_run_by_default(project, db):
    db.run(FAMILY)
    define_family(project, db, table("parents"), table("children"), {})
    assert "parent = 9" in project.run(exits=17).messages()
    assert db.tables() == ["children", "parents"]


@pytest.mark.parametrize("parents", [table("parents", "replica"), {"path": "parents.csv"}])
def test_references_on_a_source_that_is_read_only(project, postgres, sqlite, parents):
    postgres.run(f"{FAMILY} alter database {postgres.name} set default_transaction_read_only = on")
    define_family(
        project, sqlite, parents, table("children", "replica"), QUARANTINE, replica=postgres
    )
    project.run()
    assert (sqlite.dump("target"), quarantined(sqlite, "id")) == ("1:1 2:None", [("3",), ("4",)])


def test_a_reference_of_several_columns_to_other_columns(project, db):
    db.run(
        "create table parents (id bigint, name text); insert into parents values (1, 'a'), (1, 'a'), (2, 'b');"
        "create table children (n bigint, word text); insert into children values (1, 'a'), (1, 'b'), (2, 'B'), (9, null)"
    )
    references = [{"columns": ["word", "n"], "to": "parents", "to_columns": ["name", "id"]}]
    contracts = {
        "parents": nullable(id="integer", name="string"),
        "children": nullable(n="integer", word="string"),
    }
    step = {"sql": "select * from children", "references": references, **REJECT}
    project.steps_over(db, contracts, {"s": step}, "s")
    project.run()
    assert db.dump("target") == "1:a 9:None"


def test_a_reference_to_the_node_itself_leaves_no_orphan(project, db):
    define(project, db, REJECT | {"references": [{"columns": ["parent"], "to": "raw"}]}, CHILD)
    project.run("id,parent\n1,\n2,1\n3,9\n4,3\n", exits=None)
    published = db.dump("target") if db.tables() else None
    assert (project.exit_code, published) in [(0, "1:None 2:1"), (10, None), (12, None), (17, None)]


def test_a_unit_test_of_a_node_sees_its_valid_rows(project, db):
    define(project, db, QUARANTINE, step="select id - 1 as id, name from raw")
    document = yaml.safe_load((project.folder / "pactline.yaml").read_text())
    given = {"raw": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]}
    document["tests"] = {"t": {"node": "step", "given": given, "expect": [{"id": 1, "name": "b"}]}}
    project.write("pactline.yaml", yaml.safe_dump(document))
    assert [result["passed"] for result in project.call("test")["tests"]] == [True]
    assert db.tables() == []


def test_show_keeps_the_order_of_a_step_that_drops_rows(project, db):
    db.run(
        "create table t (id bigint, name text); insert into t values (2, 'b'), (1, 'z'), (3, 'c'), (4, 'a')"
    )
    step = {
        "sql": "select id - 1 as id, name from t order by name desc",
        "contract": "Item",
        "on_invalid": "reject",
    }
    project.steps_over(db, {"t": ITEM}, {"x": step}, results={"Item": ITEM})
    assert project.show("x") == [("2", "c"), ("1", "b"), ("3", "a")]


def test_a_view_that_varies_lets_no_invalid_row_through(project, db):
    coin = "abs(random()) % 2" if db.engine == "sqlite" else "floor(random() * 2)::bigint"
    db.run(
        "create table numbers as with recursive n(i) as (select 1 union all select i + 1 from n where i < 200) select i from n;"
        f"create view coins as select {coin} * i as id, 'a' as name from numbers"
    )
    define(project, db, REJECT, {"columns": ITEM["columns"]}, table("coins"))
    assert 0 < project.run()["loads"]["out"]["rows"] < 200
    assert db.column("select count(*) from target where id = 0") == ["0"]


@pytest.mark.parametrize("rows", ["1,a,\n2,b\n3,c\n", '1,"a\n2,b\n3",c,d\n4,e\n'])
def test_a_row_that_casts_doubt_on_others_is_not_just_dropped(project, sqlite, rows):
    define(project, sqlite, REJECT)
    assert "could lose good ones" in project.run("id,name\n" + rows, exits=17).messages()


def test_a_quarantine_takes_what_a_repeated_id_leaves_out(project, db):
    define(project, db, QUARANTINE)
    project.write("in.csv", "id,name\n1,a\n0,b\n")
    project.call("run", "--run-id", "monday", "--select", "raw")
    project.write("in.csv", "id,name\n1,a\n0,b\n-2,c\n")
    project.call("run", "--run-id", "monday")
    assert (db.dump("target"), quarantined(db, "name")) == ("1:a", [("b",), ("c",)])
