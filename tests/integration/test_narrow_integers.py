"""`int16` and `int32`: their range, how they are stored, and how they travel through ODCS."""

import pytest
from odcs_files import define_flow, document, refusals, schema, store, typed
from projects import nullable
from test_odcs_round_trip import WRITTEN, write

NARROW = nullable(id="integer", a="int16", b="int32")
ROWS = [
    [1, 2**15 - 1, 2**31 - 1],
    [2, -(2**15), -(2**31)],
    [3, None, None],
    [4, 2**15, 0],
    [5, 0, -(2**31) - 1],
    [6, -(2**15) - 1, 2**31],
]
REFUSED = {4: {"a.range"}, 5: {"b.range"}, 6: {"a.range", "b.range"}}
KEPT = "1:32767:2147483647 2:-32768:-2147483648 3:None:None"


@pytest.mark.parametrize("place", ["file", "table"])
def test_a_value_out_of_range_is_quarantined_whole(project, db, place):
    source = store(project, db, dict.fromkeys(NARROW["columns"], "integer"), ROWS)
    assert refusals(project, db, NARROW, source if place == "table" else None) == REFUSED
    assert db.dump("target") == KEPT
    assert db.query("select a, b from bad where cast(id as integer) = 6") == [
        ("-32769", "2147483648")
    ]
    if db.engine != "sqlite":
        stored = db.column(
            "select lower(data_type) from information_schema.columns"
            " where table_name = 'target' order by ordinal_position"
        )
        assert stored == ["bigint", "smallint", "integer"]


def test_arithmetic_has_64_bits_and_its_result_is_checked(project, db):
    db.run("create table t (a smallint, b integer); insert into t values (32767, 2147483647)")
    sql = "select a + a as a, b * b as b, -b - 2 as c, coalesce(null, a, 70000) + 1 as d from t"
    source = {"t": nullable(a="int16", b="int32")}
    project.steps_over(db, source, {"wide": sql}, load="wide")
    project.run()
    published = f"65534:{(2**31 - 1) ** 2}:{-(2**31) - 1}:32768"
    assert db.dump("target") == published
    step = {"sql": sql, "contract": "Narrow"}
    results = {"Narrow": nullable(a="int16", b="integer", c="int32", d="integer")}
    project.steps_over(db, source, {"wide": step}, load="wide", results=results)
    assert project.run(exits=17).broken_rules() == {"a.range": 1, "c.range": 1}
    assert db.dump("target") == published


def test_a_step_that_mixes_widths_is_stored_in_the_wider(project, db):
    db.run("create table t (a smallint, b integer); insert into t values (-32768, 70000)")
    sql = (
        "select abs(a) as p, -a as q, greatest(a, b) as r, case when a > 0 then a else 70000 end as s,"
        " lag(a, 1, 70000) over (order by a) as u, nullif(b, a) as v, a / -1 as w from t"
        " union all select a, a, a, a, a, a, a from t"
    )
    project.steps_over(db, {"t": nullable(a="int16", b="int32")}, {"mixed": sql}, load="mixed")
    project.run()
    assert db.query("select * from target where p > 0") == [
        ("32768", "32768", "70000", "70000", "70000", "70000", "32768")
    ]


def test_a_column_can_grow_wider(project, db):
    project.csv_to_table(db, nullable(n="int16"))
    project.run("n\n1\n")
    project.csv_to_table(db, nullable(n="integer"))
    project.run("n\n70000\n", exits=None)
    assert db.dump("target") == ("70000" if project.exit_code == 0 else "1")


def test_odcs_keeps_widths_sources_and_the_ban_on_extra_columns(project, sqlite):
    columns = {
        "id": {"type": "integer", "from": 1},
        "a": {"type": "int16", "from": "2"},
        "b": {"type": "int32", "from": "Big: no"},
    }
    project.write("in.csv", ",Big: no,2\n1,70000,7\n2,0,70000\n")
    define_flow(project, sqlite, {"columns": columns, "extra_columns": "forbid"})
    write(project)
    assert "a.range" in refusals(project, sqlite, WRITTEN)[2]
    assert sqlite.dump("target") == "1:7:70000"
    shown = project.call("show", "raw")["columns"]
    assert [column["type"] for column in shown] == ["integer", "int16", "int32"]
    assert "`more`" in project.run(",Big: no,2,more\n1,1,1,1\n", exits=17).messages()


@pytest.mark.parametrize(
    "spec",
    [
        typed(physical="mystery"),
        typed(physical="array<mystery>"),
        typed("array", items=typed(physical="mystery")),
    ],
    ids=["column", "element", "items"],
)
def test_an_unknown_physical_type_is_refused(project, sqlite, spec):
    project.write("row.odcs.yaml", document(schema("row", {"v": spec})))
    define_flow(project, sqlite, "row.odcs.yaml")
    answer = project.run("v\n[]\n", exits=None)
    assert project.exit_code != 0
    assert "mystery" in answer.messages()
    assert sqlite.tables() == []


def test_a_logical_type_stands_in_for_an_unknown_physical_type(project, sqlite):
    columns = {"id": typed("integer"), "v": typed("integer", "mystery")}
    project.write("row.odcs.yaml", document(schema("row", columns)))
    project.write("in.csv", "id,v\n1,1\n2,x\n")
    assert refusals(project, sqlite, "row.odcs.yaml") == {2: {"v.type"}}


def test_a_narrow_type_gains_no_rule_in_odcs(project, sqlite):
    project.write("in.csv", "id,a\n1,1\n2,70000\n")
    define_flow(project, sqlite, nullable(id="integer", a="int16"))
    write(project)
    assert refusals(project, sqlite, WRITTEN) == {2: {"a.range"}}
