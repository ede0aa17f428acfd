"""DTCS files run as docs/reference/dtcs.md says."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import reduce
from operator import getitem

import pytest
from conftest import ENGINES
from dtcs_files import (
    act,
    as_text,
    computed,
    dump,
    first_error,
    pointed_at,
    transformation,
    written_rows,
)
from projects import Project, nullable, sink

L = {"id": "integer", "name": "string", "amount": "decimal(6,2)"}
V = {"seven": "integer", "none": "integer", "price": "decimal(6,2)", "word": "string"}
V |= {"blank": "string", "padded": "string", "yes": "boolean", "day": "date", "at": "timestamp"}
TABLES = {
    "l": (L, "1,b,0.10\n2,B,0.20\n3,é,\n,a,10.00\n3,,-2.50"),
    "r": ({"id": "integer", "tag": "string"}, "1,x\n1,y\n4,z\n,n"),
    "v": (V, "7,,2.50,Straße,,\t a \u00a0 b\u2003,true,2024-02-29,2024-02-29 13:45:00"),
}
PORTS = {
    "l": "id name amount",
    "r": "id tag",
    "v": "seven:integer none:integer price:decimal word blank padded yes:boolean day:date at:datetime",
}


def define(project, documents, db=None):
    """A step for each document, loaded to `out/NAME.jsonl`. It reads `db`, or else files."""
    pipeline = {name: {"extract": name, "contract": name} for name in TABLES}
    assets = {}
    for name, (columns, rows) in TABLES.items():
        project.write(f"{name}.csv", f"{','.join(columns)}\n{rows}\n")
        assets[name] = {"resource": "db", "table": name} if db else {"path": f"{name}.csv"}
    for name, document in documents.items():
        project.write(f"{name}.dtcs.yaml", dump(document))
        last = document["outputs"][-1]["id"] if document["outputs"] else "result"
        pipeline[name] = {"step": name}
        pipeline[f"load_{name}"] = {"load": name, "from": f"{name}.{last}"}
        assets[name] = {"path": f"out/{name}.jsonl", "write_mode": "replace"}
    project.define(
        contracts={name: nullable(**columns) for name, (columns, _) in TABLES.items()},
        transformations={name: f"{name}.dtcs.yaml" for name in documents},
        pipeline=pipeline,
        assets=assets,
        resources={"db": db} if db else {},
    )


def over(actions, output="id", **more):
    """The transformation whose inputs are the tables that the actions name."""
    named = {action["target"].split(".")[0] for action in actions}
    named |= {a.get("parameters", {}).get(key) for a in actions for key in ("right", "other")}
    inputs = {name: fields for name, fields in PORTS.items() if name in named}
    return transformation(inputs or {"l": PORTS["l"]}, output, actions, **more)


def join(**parameters):
    return act("join", right="r", **parameters)


def by_id(**parameters):
    return join(leftKey="id", **parameters)


def total(op, **more):
    return act("aggregate", aggregates=[{"as": "x", "op": op, **more}])


def sort(*keys):
    return act("sort", keys=[key if isinstance(key, dict) else {"field": key} for key in keys])


def down(field, **more):
    return {"field": field, "descending": True, **more}


def first(count, **more):
    return act("limit", count=count, **more)


IDS = [act("project", fields=["id"]), act("project", "r", fields=["id"])]
NOTHING = act("filter", predicate="id > 9")
ROUNDED = act("project", fields=computed(x="dtcs:round(dtcs:to_decimal(x), 3)"))
CLASH = act("rename_fields", "r", mapping={"tag": "name"})
MIXED = act("with_fields", "v", assignments=computed(word="'éCOLE de'"))
COUNT = {"as": "n", "op": "count_all"}

# The actions, the output's fields, and its rows in any order.
# fmt: off
ACTIONS = {
    "project": ([act("project", fields=["name", *computed(n="id * 2")])], "name n", "b,2; B,4; é,6; a,null; null,6"),
    "with_fields": ([act("with_fields", assignments=computed(id="id + 1", n="id * 10"))], "id n", "2,20; 3,30; 4,40; 4,40; null,null"),
    "rename_swaps": ([act("rename_fields", "r", mapping={"id": "tag", "tag": "id"})], "id:string tag:integer", "x,1; y,1; z,4; n,null"),
    "drop": ([act("drop_fields", fields=["name", "amount"]), act("distinct")], "id", "1; 2; 3; null"),
    "drop_missing": ([act("drop_fields", "r", fields=["tag", "gone"], missingPolicy="ignore"), act("distinct", "r")], "id", "1; 4; null"),
    "filter_drops_null": ([act("filter", predicate="!(id == 3)")], "name", "b; B"),
    "qualified_field": ([act("filter", predicate="l.id == 2")], "name", "B"),
    "select_text": ([act("select", field="name", equals="b")], "id", "1"),
    "select_number": ([act("select", field="amount", equals=-2.5)], "id", "3"),
    "select_fraction": ([act("filter", field="id", equals=1.4)], "id", ""),
    "select_predicate": ([act("select", predicate="amount > 0.1")], "name", "B; a"),
    "inner": ([by_id()], "name tag", "b,x; b,y"),
    "left": ([by_id(type="left")], "name tag", "b,x; b,y; B,null; é,null; a,null; null,null"),
    "right": ([by_id(type="right", collisionPolicy="preferRight")], "id name tag", "1,b,x; 1,b,y; 4,null,z; null,null,n"),
    "full": ([by_id(type="full")], "name tag", "b,x; b,y; B,null; é,null; a,null; null,null; null,z; null,n"),
    "cross": ([join(type="cross"), total("count_all")], "x:integer", "20"),
    "semi": ([by_id(type="semi")], "name", "b"),
    "anti": ([by_id(type="anti")], "name", "B; é; a; null"),
    "null_safe": ([by_id(nullSafe=True)], "name tag", "b,x; b,y; a,n"),
    "null_safe_anti": ([by_id(type="anti", nullSafe=True)], "name", "B; é; null"),
    "right_key": ([act("rename_fields", "r", mapping={"id": "n"}), by_id(rightKey="n")], "id n tag", "1,1,x; 1,1,y"),
    "on": ([join(on="l.id + 2 == r.id")], "name tag", "B,z"),
    "key_and_predicate": ([by_id(type="left", predicate="tag == 'y'"), act("filter", predicate="id < 3")], "name tag", "b,y; B,null"),
    "left_wins": ([CLASH, by_id()], "name", "b; b"),
    "prefer_left": ([CLASH, by_id(collisionPolicy="preferLeft")], "name", "b; b"),
    "prefer_right": ([CLASH, by_id(collisionPolicy="preferRight")], "name", "x; y"),
    "suffix": ([CLASH, by_id(collisionPolicy="suffix")], "name_left name_right", "b,x; b,y"),
    "group_by": ([act("aggregate", groupBy=["id"], aggregates=[COUNT, {"as": "x", "op": "sum", "field": "amount"}])], "id n x", "1,1,0.10; 2,1,0.20; 3,2,-2.50; null,1,10.00"),
    "group_by_expression": ([act("group", groupBy=computed(id="id % 2"), aggregates=[COUNT], filter="amount < 5")], "id n", "0,1; 1,2"),
    "value_field": ([act("group", groupBy=["id"], valueField="amount", op="max")], "id amount", "1,0.10; 2,0.20; 3,-2.50; null,10.00"),
    "count": ([total("count", field="id")], "x:integer", "4"),
    "count_distinct": ([total("count_distinct", field="id")], "x:integer", "3"),
    "sum_distinct": ([total("sum", field="id", distinct=True)], "x:integer", "6"),
    "sum_is_exact": ([act("filter", predicate="id < 3"), total("sum", expr="amount * 1")], "x", "0.30"),
    "min_by_bytes": ([total("min", field="name")], "x:string", "B"),
    "max_by_bytes": ([total("max", field="name")], "x:string", "é"),
    "avg": ([total("avg", field="amount"), ROUNDED], "x", "1.950"),
    "average": ([total("average", field="id"), ROUNDED], "x", "2.250"),
    **{op: ([total(op, field="id"), ROUNDED], "x", value) for op, value in {
        "variance": "0.917", "var_samp": "0.917", "var_pop": "0.688", "stddev": "0.957", "stddev_samp": "0.957", "stddev_pop": "0.829"}.items()},
    "sum_of_no_rows": ([NOTHING, total("sum", field="amount")], "x", "null"),
    "count_of_no_rows": ([NOTHING, total("count_all")], "x:integer", "0"),
    "union_keeps_duplicates": ([*IDS, act("union", other="r")], "id", "1; 1; 1; 2; 3; 3; 4; null; null"),
    "union_distinct": ([*IDS, act("union", other="r", duplicatePolicy="distinct")], "id", "1; 2; 3; 4; null"),
    "union_by_position": ([NOTHING, act("drop_fields", fields=["amount"]), act("union", other="r", mode="positional")], "id name", "1,x; 1,y; 4,z; null,n"),
    "union_fills_nulls": ([act("filter", predicate="id == 2"), act("union", other="r", mode="byName", missingColumnPolicy="nullFill")], "name tag", "B,null; null,x; null,y; null,z; null,n"),
    "intersect": ([*IDS, act("intersect", other="r")], "id", "1; null"),
    "intersect_all": ([*IDS, act("intersect", "r", other="l", mode="all")], "id", "1; null"),
    "except": ([*IDS, act("except", other="r", mode="distinct")], "id", "2; 3"),
    "except_all": ([*IDS, act("except", "r", other="l", mode="all")], "id", "1; 4"),
    "limit": ([sort("amount"), first(2, offset=1)], "name", "b; B"),
    "limit_of_none": ([sort("amount"), first(0)], "name", ""),
    "nulls_last_descending": ([sort(down("amount")), first(1)], "name", "a"),
    "nulls_first_descending": ([sort(down("amount", nulls="first")), first(1)], "name", "é"),
    "distinct_fields": ([sort("amount"), act("distinct", fields=["id"])], "id name", "1,b; 2,B; 3,null; null,a"),
    "retain_first": ([sort("name"), act("deduplicate", keys=["id"])], "id name", "1,b; 2,B; 3,é; null,a"),
    "retain_last": ([sort("name"), act("deduplicate", keys=["id"], retain="last")], "id name", "1,b; 2,B; 3,null; null,a"),
    "lowercase": ([act("lowercase", "l.name")], "name", "b; b; é; a; null"),
    "uppercase": ([act("uppercase", "v.word")], "word", "STRAßE"),
    "capitalize": ([MIXED, act("capitalize", "v.word")], "word", "École de"),
    "trim": ([act("trim", "v.padded")], "padded", "a \u00a0 b"),
    "normalize_whitespace": ([act("normalize_whitespace", "v.padded")], "padded", "a b"),
}

# By the type of the result. `dtcs:` is left out only where it would crowd the line.
EXPRESSIONS = {
    "boolean": {
        "yes || none > 1": "true", "!yes || none > 1": None, "!yes && none > 1": "false",
        "yes || yes && !yes": "true", "none == none": None, "none <=> none": "true",
        "seven <=> none": "false", "seven != 7": "false", "none < 1": None, "seven <= 7": "true",
        "seven >= 8": "false", "'B' < 'a'": "true", "0.1 + 0.2 == 0.3": "true",
        "seven in dtcs:list(1, 7)": "true", "seven in dtcs:list(1, 2)": "false",
        "word contains 'aß'": "true", "word contains '%'": "false", "blank contains 'a'": None,
        "seven between 1 and 7": "true", "seven between 8 and 9 || yes": "true",
        "dtcs:between(seven, 8, none)": None, "dtcs:is_null(none)": "true",
        "dtcs:is_missing(none)": "false", "dtcs:is_invalid(none)": "false",
        "dtcs:contains(word, '')": "true", "dtcs:starts_with(word, 'st')": "false",
        "dtcs:ends_with(word, 'ße')": "true", "dtcs:ends_with(word, '')": "true",
        "dtcs:regex_contains(word, 'r.ß')": "true", "dtcs:current_date() > day": "true",
    },
    "integer": {
        "1 + seven * 2": "15", "(1 + seven) * 2": "16", "seven - 2 - 1": "4", "seven / 2": "3",
        "-seven % 3": "-1", "seven - -1": "8", "none + 1": None,
        "dtcs:coalesce(none, none, 3)": "3", "dtcs:if_null(none, seven)": "7",
        "dtcs:null_if(seven, 7)": None, "dtcs:null_if(seven, 8)": "7",
        "dtcs:case_when(none > 1, 1, yes, 2, 3)": "2", "dtcs:case_when(!yes, 1, 3)": "3",
        "dtcs:case_when(!yes, 1)": None, "dtcs:least(seven, 3, 5)": "3",
        "dtcs:least(seven, none)": None, "dtcs:greatest(seven, 3)": "7",
        "dtcs:greatest(none, 3)": None, "dtcs:min(seven, 3)": "3", "dtcs:max(seven, 9)": "9",
        "dtcs:length(word)": "6", "dtcs:position(word, 'S')": "0", "dtcs:position(word, 'e')": "5",
        "dtcs:position(word, 'z')": "-1", "dtcs:abs(-seven)": "7", "dtcs:to_integer('42')": "42",
        "dtcs:to_integer(price * 4)": "10", "dtcs:to_integer(seven * 100)": "700",
        "dtcs:cast('-3', 'integer')": "-3",
        "dtcs:date_diff(day, dtcs:cast('2024-01-31', 'date'))": "29",
    },
    "decimal": {
        "price * price": "6.25", "price / 2": "1.25", "dtcs:round(price)": "3",
        "dtcs:round(-price)": "-3", "dtcs:round(price * 0.5, 1)": "1.3", "dtcs:floor(-price)": "-3",
        "dtcs:ceil(price)": "3", "dtcs:power(seven, 2)": "49", "dtcs:sqrt(seven + 9)": "4",
        "dtcs:to_decimal('1.123456789')": "1.123456789", "dtcs:cast(seven, 'decimal')": "7",
    },
    "string": {
        "dtcs:lower(word)": "straße", "dtcs:upper(word)": "STRAßE",
        "dtcs:concat(word, '-', \"x\")": "Straße-x", "dtcs:concat(word, blank)": None,
        "dtcs:concat_ws('-', word, blank, 'x')": "Straße-x", "dtcs:substr(word, 4)": "ße",
        "dtcs:substr(word, 0, 2)": "St", "dtcs:substr(word, 9)": "",
        "dtcs:replace(word, 'ß', 'ss')": "Strasse", "dtcs:trim(padded)": "a \u00a0 b",
        "dtcs:ltrim(padded)": "a \u00a0 b\u2003", "dtcs:rtrim(padded)": "\t a \u00a0 b",
        "dtcs:normalize_whitespace(padded)": "a b", "dtcs:repeat('ab', 2)": "abab",
        "dtcs:reverse(word)": "eßartS", "dtcs:to_string(seven)": "7", "dtcs:to_string(none)": None,
        "dtcs:cast(yes, 'string')": "true", r"'it\'s \\ $1 :x --'": r"it's \ $1 :x --",
    },
    "date": {"dtcs:date_add(day, 1)": "2024-03-01", "dtcs:date_add(day, none)": None},
    "datetime": {"dtcs:date_trunc(at, 'month')": "2024-02-01 00:00:00"},
}
# fmt: on


@pytest.fixture(scope="module", params=ENGINES)
def filled(request, make_database, tmp_path_factory):
    db = make_database(request.param)
    loader = Project(tmp_path_factory.mktemp("tables"))
    define(loader, {})
    loader.define(
        contracts={name: nullable(**columns) for name, (columns, _) in TABLES.items()},
        pipeline={name: {"extract": f"{name}_csv", "contract": name} for name in TABLES}
        | {f"load_{name}": {"load": name, "from": name} for name in TABLES},
        assets={f"{name}_csv": {"path": f"{name}.csv"} for name in TABLES}
        | {name: sink(name) for name in TABLES},
        resources={"db": db},
    )
    loader.run()
    return db


def test_actions(project, filled):
    define(project, {f"t_{name}": over(*case[:2]) for name, case in ACTIONS.items()}, filled)
    project.run()
    found = {name: written_rows(project.folder / f"out/t_{name}.jsonl") for name in ACTIONS}
    assert {name: sorted(as_text([row.values()]) for row in found[name]) for name in found} == {
        name: sorted(filter(None, rows.split("; "))) for name, (*_, rows) in ACTIONS.items()
    }


def test_expressions(project, filled):
    cases = [(kind, *case) for kind, some in EXPRESSIONS.items() for case in some.items()]
    fields = computed(**{f"c{n}": text for n, (_, text, _) in enumerate(cases)})
    output = " ".join(f"c{n}:{kind}" for n, (kind, *_) in enumerate(cases))
    define(project, {"t": over([act("project", "v", fields=fields)], output)}, filled)
    [row] = project.show("t")
    found = {
        text: f"{Decimal(cell).normalize():f}" if kind == "decimal" else cell
        for (kind, text, _), cell in zip(cases, row, strict=True)
    }
    assert found == {text: expected for _, text, expected in cases}


def test_the_clock_is_an_open_datetime(project):
    now = act("project", "v", fields=computed(now="dtcs:current_timestamp()"))
    define(project, {"t": over([now], "now:datetime")})
    [(cell,)] = project.show("t")
    assert abs(datetime.now(UTC) - datetime.fromisoformat(cell)).total_seconds() < 120


@pytest.mark.parametrize("text", ["dtcs:to_integer(price)", "seven / (seven - 7)"])
def test_an_expression_that_fails_the_run(project, text):
    define(project, {"t": over([act("project", "v", fields=computed(id=text))])})
    project.run(exits=13)


# fmt: off
ORDERS = {
    "one_field": ([act("sort", field="amount", descending=True)], "a; B; b; null; é"),
    "two_keys": ([sort({"field": "id", "nulls": "first"}, down("amount"))], "a; b; B; null; é"),
    "expression": ([sort({"expr": "dtcs:abs(amount)"})], "b; B; null; a; é"),
    "stable": ([sort("name"), sort(down("id"))], "é; null; B; b; a"),
    "key_dropped": ([sort("amount"), act("project", fields=["name"]), act("filter", predicate="name != 'a'")], "b; B; é"),
    "key_changed": ([sort("name"), act("uppercase", "l.name"), first(3)], "B; A; B"),
    "deduplicated": ([sort(down("amount")), act("deduplicate", keys=["id"])], "a; B; b; null"),
    "joined": ([sort("amount"), by_id(type="left")], "null; b; b; B; a; é"),
}
# fmt: on


def test_an_order_lasts_through_later_actions(project, filled):
    define(project, {name: over(actions, "name") for name, (actions, _) in ORDERS.items()}, filled)
    found = {name: as_text(project.show(name)) for name in ORDERS}
    assert found == {name: rows for name, (_, rows) in ORDERS.items()}


def test_the_ordering_and_the_mappings_say_what_an_output_is(project):
    actions = [
        act("with_fields", assignments=computed(id="id + 1")),
        act("filter", predicate="id == 2"),
    ]
    mappings = [{"output": "one", "inputs": ["l"]}, {"output": "two", "inputs": ["r"]}]
    document = over(
        [*actions, act("filter", "r", predicate="id == 4")],
        {"one": "id name", "two": "tag"},
        semantics={"ordering": {"mode": "explicit", "order": ["a3", "a2", "a1"]}},
        lineage={"mappings": mappings},
    )
    define(project, {"t": document})
    assert (project.show("t.one"), project.show("t.two")) == ([("3", "B")], [("z",)])


def test_open_types_take_those_of_each_steps_rows(project):
    document = transformation({"rows": "x at:datetime key"}, "x at:datetime key", [])
    project.write("t.yaml", dump(document | {"pactline:implementation": {"sql": "table rows"}}))
    uuid = "00000000-0000-0000-0000-00000000000a"
    project.write("in.csv", f"x,at,key\n1.5,2024-02-29 13:00:00,{uuid}\n")
    kinds = {"a": ["decimal(12,2)", "timestamp", "string"], "b": ["float", "timestamptz", "uuid"]}
    project.define(
        contracts={k: nullable(x=x, at=at, key=key) for k, (x, at, key) in kinds.items()},
        transformations={"T": "t.yaml"},
        pipeline={k: {"extract": k, "contract": k} for k in kinds}
        | {f"{k}2": {"step": "T", "inputs": {"rows": k}} for k in kinds},
        assets={k: {"path": "in.csv", "timezone": "UTC"} for k in kinds},
    )
    for name, types in kinds.items():
        assert [c["type"] for c in project.call("show", f"{name}2")["columns"]] == types


def test_the_projects_sql_wins_over_the_files_logic(project):
    define(project, {"t": over([NOTHING])})
    text = (project.folder / "pactline.yaml").read_text()
    own = "{dtcs: t.dtcs.yaml, parameters: {n: {type: integer, default: 2}}, sql: 'select id from l where id = :n'}"
    project.write("pactline.yaml", text.replace("t.dtcs.yaml", own))
    assert project.show("t") == [("2",)]
    assert project.show("t", "--param", "n=1") == [("1",)]


def rule(kind, target, phase=None, more=None, **parameters):
    phase = phase or ("postcondition" if target.startswith("result") else "precondition")
    written = {"id": "wanted", "rule": f"dtcs:{kind}", "target": target, "phase": phase}
    return written | {"parameters": parameters} | (more or {})


@pytest.mark.parametrize(
    ("written", "invalid"),
    [
        (rule("not_null", "l.name"), 1),
        (rule("not_null", "result.name"), 0),
        (rule("min_length", "result.name", min=1), 0),
        (rule("min_length", "result.name", min=2), 3),
        (rule("max_length", "result.name", max=1), 0),
        (rule("max_length", "l.name", max=1), 1),
        (rule("range", "result.id", min=1, max=2), 1),
        (rule("range", "l.amount", min=0.1, max=10), 2),
        (rule("range", "l.amount", more={"allowIndeterminate": True}, min=-2.5), 0),
        (rule("one_of", "result.name", values=["a", "b"]), 1),
        (rule("equals", "result.id", value=1), 2),
        (rule("regex_match", "result.name", pattern="^[a-z]$"), 1),
    ],
    ids=lambda case: f"{case['rule']} {case['target']}" if isinstance(case, dict) else None,
)
def test_rule(project, written, invalid):
    define(
        project, {"t": over([act("filter", predicate="amount > 0")], "id name", rules=[written])}
    )
    answer = project.run(exits=17 if invalid else 0)
    assert answer.broken_rules() == ({"wanted": invalid} if invalid else {})


@pytest.mark.parametrize(
    "written",
    [
        rule("unheard_of", "l.id"),
        rule("range", "l.id"),
        rule("not_null", "l.id", "postcondition"),
        rule("not_null", "result.id", "execution"),
        rule("regex_match", "l.name", pattern=r"(a)\1"),
    ],
)
def test_a_rule_that_cannot_be_checked_is_not_lost(project, written):
    define(project, {"t": over([NOTHING], rules=[written])})
    error = first_error(project.run(exits=12))
    assert (error["code"], error["file"]) == ("PMPLAN107", "t.dtcs.yaml")
    assert "wanted" in error["message"]


def changed(document, *path, **keys):
    """The document, with more keys in the map at a path."""
    reduce(getitem, path, document).update(keys)
    return document


def field_with(side, at, **keys):
    document = over([act("filter", predicate="true")], "id name amount")
    return changed(document, side, 0, "schema", "fields", at, **keys)


@pytest.mark.parametrize("side", ["inputs", "outputs"])
@pytest.mark.parametrize(
    ("at", "constraints", "broken"),
    [
        (0, {"min": "2", "max": 3}, {"id.min": 1}),
        (0, {"enum": ["1", "2"]}, {"id.enum": 2}),
        (1, {"enum": ["a", "b"], "pattern": "^[a-zB]$"}, {"name.enum": 2, "name.pattern": 1}),
        (2, {"min": "-2.5", "max": "0.15"}, {"amount.max": 2}),
    ],
)
def test_a_fields_constraints(project, side, at, constraints, broken):
    define(project, {"t": field_with(side, at, constraints=constraints)})
    assert project.run(exits=17).broken_rules() == broken


@pytest.mark.parametrize("constraints", [{"min": "a"}, {"colour": "red"}, {"pattern": "(?=a)"}])
def test_a_constraint_that_cannot_be_checked_is_not_lost(project, constraints):
    define(project, {"t": field_with("outputs", 1, constraints=constraints)})
    assert first_error(project.run(exits=12))["code"] == "PMPLAN107"


def where(text):
    return over([act("filter", predicate=text)])


CONVERTING = over([NOTHING])
CONVERTING["inputs"][0]["schema"]["fields"][0]["conversions"] = [{"from": "string"}]
SWAPPED = [act("project", fields=["name", "id"]), CLASH]

# The document, the code, and the text at which the error points.
# fmt: off
REFUSALS = {
    "no logic": (over([]), "PMCFG109", "example"),
    "action": (over([act("explode")]), "PMCFG109", "dtcs:explode"),
    "parameter": (over([act("filter", predicate="true", sample=1)]), "PMCFG102", "sample"),
    "parameter of a field's action": (over([act("trim", "l.name", side="left")]), "PMCFG102", "side"),
    "missing parameter": (over([act("project")]), "PMCFG104", "dtcs:project"),
    "join type": (over([by_id(type="outer")]), "PMCFG105", "outer"),
    "unused choice": (over([*IDS, act("union", other="r", missingColumnPolicy="guess")]), "PMCFG105", "guess"),
    "keys of a cross join": (over([join(type="cross", leftKey="gone")]), None, ""),
    "two conditions": (over([join(on="true", predicate="false")]), None, ""),
    "aggregate": (over([total("median", field="id")], "x"), "PMCFG109", "median"),
    "target": (over([act("filter", "q", predicate="true")]), "PMPIPE101", "q"),
    "field": (where("id > 1 && nmae == 'a'"), "PMSQL102", "nmae"),
    "dropped field": (over([act("drop_fields", fields=["name"]), sort("name")]), "PMSQL102", "name"),
    "missing field": (over([act("drop_fields", fields=["gone"])]), "PMSQL102", "gone"),
    "output's field": (over([NOTHING], "gone"), "PMSQL102", "gone"),
    "two of a name": (over([act("rename_fields", mapping={"name": "id"})]), "PMCFG103", "dtcs:rename"),
    "clash": (over([CLASH, by_id(collisionPolicy="error")]), "PMSQL103", "dtcs:join"),
    "missing columns": (over([act("union", other="r", mode="byName", missingColumnPolicy="error")]), "PMTYPE103", "dtcs:union"),
    "columns swapped": (over([*SWAPPED, act("union", other="r")]), "PMTYPE103", "dtcs:union"),
    "limit unsorted": (over([first(1)]), "PMCFG109", "dtcs:limit"),
    "deduplicate unsorted": (over([act("deduplicate", keys=["id"])]), "PMCFG109", "dtcs:deduplicate"),
    "aggregate ends order": (over([sort("id"), total("count_all"), first(1)], "x"), "PMCFG109", "dtcs:limit"),
    "union ends order": (over([*IDS, sort("id"), act("union", other="r"), first(1)]), "PMCFG109", "dtcs:limit"),
    "inputs not combined": (over(IDS), "PMCFG109", "result"),
    "single equals": (where("id = 1"), "PMSQL101", "= 1"),
    "sql's and": (where("id > 1 and id < 3"), "PMSQL101", "and id"),
    "ends too soon": (where("id >"), "PMSQL101", ""),
    "function": (where("id > dtcs:random()"), "PMCFG109", "dtcs:random"),
    "date unit": (where("id > dtcs:date_diff(id, id, 'month')"), "PMCFG109", "dtcs:date_diff"),
    "date_add of numbers": (where("dtcs:date_add(id, 1) > 2"), "PMTYPE102", "dtcs:date_add"),
    "types": (where("id > 1 && name > id"), "PMTYPE102", "> id"),
    "nesting": (where("(" * 200 + "true" + ")" * 200), "PMCFG106", "("),
    "type": (over([NOTHING], "id:float"), "PMTYPE101", "float"),
    "expressions": (over([NOTHING], expressions=[{"id": "e", "expr": "1"}]), "PMCFG109", "id: e"),
    "conversions": (CONVERTING, "PMCFG109", ""),
    "ordering": (over([NOTHING], semantics={"ordering": {"order": ["a1", "a2"]}}), "PMCFG105", ""),
    "rule's target": (over([NOTHING], rules=[rule("not_null", "l.gone")]), "PMPIPE101", "id: wanted"),
    "rule's parameter": (over([NOTHING], rules=[rule("range", "l.id", minimum=5)]), None, ""),
    "document's key": (over([NOTHING], rulse=[]), "PMCFG102", "rulse"),
    "field's key": (field_with("outputs", 0, constraint={"min": 1}), "PMCFG102", "constraint"),
    "rule's key": (over([NOTHING], rules=[rule("not_null", "l.id", more={"phaze": 1})]), "PMCFG102", "phaze"),
    "action's key": (over([act("distinct") | {"paramters": {}}]), "PMCFG102", "paramters"),
    "port's condition": (changed(over([NOTHING]), "outputs", 0, postconditions=[{"rule": "gone"}]), "PMPIPE101", "gone"),
    "sql and actions": (over([NOTHING], **{"pactline:implementation": {"sql": "table l"}}), "PMCFG105", "pactline:"),
}
# fmt: on


@pytest.mark.parametrize(("document", "code", "text"), REFUSALS.values(), ids=REFUSALS)
def test_refusal(project, document, code, text):
    define(project, {"t": document})
    error = first_error(project.call("plan", exits=None if code is None else 10))
    assert project.exit_code in (10, 12)
    assert (error["code"], error["file"]) == (code or error["code"], "t.dtcs.yaml")
    assert pointed_at(project, error).startswith(text)
    assert error["hint"]
