"""`diff`, of two ODCS files and of two projects."""

import shutil
from copy import deepcopy

import pytest
import yaml
from dtcs_files import switch_to_written
from odcs_files import define, document, metric, schema, sql, typed

NOBODY, PRODUCERS, CONSUMERS = set(), {"producers"}, {"consumers"}
BOTH, OPERATORS = PRODUCERS | CONSUMERS, {"operators"}
MIRRORED = {"producers": "consumers", "consumers": "producers"}
CUSTOM = {"type": "custom", "engine": "soda", "implementation": "checks: []"}
ID = {"id": typed("integer", primaryKey=True)}


def diff(project, *words):
    changes = project.call("diff", *words, exits=None)["changes"]
    assert all(change["breaking"] == bool(change["breaks"]) for change in changes)
    assert project.exit_code == (15 if broken(changes) else 0)
    return changes


def broken(changes):
    return {party for change in changes for party in change["breaks"]}


def touched(changes):
    return {column for change in changes for column in change["touches"]}


def diff_files(project, old, new, choice=""):
    project.write("old.yaml", old)
    project.write("new.yaml", new)
    return diff(project, "old.yaml" + choice, "new.yaml" + choice)


def integer(**rules):
    return typed("integer", **rules)


def text(**rules):
    return typed("string", **rules)


def decimal(precision, scale, **rules):
    return typed("number", f"decimal({precision},{scale})", **rules)


def nulls(**threshold):
    return text(quality=[metric("nullValues", **threshold)])


def query(text, **more):
    return integer(quality=[sql(text, **{"mustBe": 1} | more)])


def valid(values, **threshold):
    return text(quality=[metric("invalidValues", {"validValues": values}, **threshold)])


# A column before and after, and whom that breaks. The way back breaks the other side.
COLUMNS = {
    "description": (text(), text(description="New"), NOBODY),
    "prose": (text(), text(quality=[{"type": "text", "description": "Kind"}]), NOBODY),
    "warning": (text(), nulls(mustBe=0, severity="warning"), NOBODY),
    "renamed_metric": (nulls(mustBe=1, name="a"), nulls(mustBe=1, name="b"), NOBODY),
    "renamed_query": (query("select 1", name="a"), query("select 1", name="b"), NOBODY),
    "same_bound": (integer(exclusiveMinimum=0), integer(minimum=1), NOBODY),
    "same_decimal_bound": (decimal(4, 2, exclusiveMinimum=0), decimal(4, 2, minimum=0.01), NOBODY),
    "same_in_3_0": (integer(exclusiveMinimum=0), integer(minimum=0, exclusiveMinimum=True), NOBODY),
    "same_width": (integer(format="u8"), integer(minimum=0, maximum=255), NOBODY),
    "same_nulls": (text(required=True), nulls(mustBe=0), NOBODY),
    "same_count": (nulls(mustBeLessThan=5), nulls(mustBeLessOrEqualTo=4), NOBODY),
    "same_values": (text(enum=["a", "b"]), valid(["b", "a"], mustBe=0), NOBODY),
    "same_length": (typed("string", "varchar(3)"), text(maxLength=3), NOBODY),
    "same_target": (
        *(integer(relationships=[{"to": to}]) for to in ["t.id", "/schema/t/properties/id"]),
        NOBODY,
    ),
    "required": (text(), text(required=True), PRODUCERS),
    "custom_warning": (text(), text(quality=[CUSTOM | {"severity": "warning"}]), PRODUCERS),
    "unique": (text(), text(unique=True), PRODUCERS),
    "fewer_digits": (decimal(9, 2), decimal(8, 2), PRODUCERS),
    "fewer_places": (decimal(9, 2), decimal(8, 1), PRODUCERS),
    "fewer_bits": (integer(format="i32"), integer(format="i16"), PRODUCERS),
    "new_bound": (integer(), integer(maximum=9), PRODUCERS),
    "higher_minimum": (integer(minimum=0), integer(minimum=1), PRODUCERS),
    "open_bound": (decimal(4, 2, maximum=1), decimal(4, 2, exclusiveMaximum=1), PRODUCERS),
    "finer_bound": (integer(minimum=0.5), integer(minimum=1.5), PRODUCERS),
    "later_day": (typed("date", minimum="2020-01-01"), typed("date", minimum="2021-01-01"), PRODUCERS),
    "shorter": (text(maxLength=3), text(maxLength=2), PRODUCERS),
    "longer": (text(), text(minLength=1), PRODUCERS),
    "fewer_values": (text(enum=["a", "b"]), text(enum=["a"]), PRODUCERS),
    "new_values": (text(), text(enum=["a"]), PRODUCERS),
    "new_pattern": (text(), text(pattern="a"), PRODUCERS),
    "new_format": (text(), text(format="email"), PRODUCERS),
    "fewer_items": (typed("array", maxItems=3), typed("array", maxItems=3, minItems=1), PRODUCERS),
    "new_query": (integer(), query("select 1"), PRODUCERS),
    "new_foreign_key": (integer(), integer(relationships=[{"to": "p.id"}]), PRODUCERS),
    "new_custom": (text(), text(quality=[CUSTOM]), PRODUCERS),
    "fewer_nulls": (nulls(mustBeLessThan=5), nulls(mustBeLessThan=4), PRODUCERS),
    "no_nulls": (nulls(mustBeLessThan=5), nulls(mustBe=0), PRODUCERS),
    "narrower_range": (nulls(mustBeBetween=[1, 9]), nulls(mustBeBetween=[2, 9]), PRODUCERS),
    "smaller_share": (
        *(nulls(mustBeLessOrEqualTo=5, unit="percent"), nulls(mustBeLessThan=5, unit="percent")),
        PRODUCERS,
    ),
    "now_fails": (nulls(mustBe=1, severity="info"), nulls(mustBe=1), PRODUCERS),
    "other_kind": (integer(), text(), BOTH),
    "other_element": (typed("array", items=integer()), typed("array", items=text()), BOTH),
    "other_zone": (typed("timestamp"), typed("timestamp", timezone=True), BOTH),
    "moved_point": (decimal(9, 2), decimal(9, 3), BOTH),
    "moved_range": (integer(minimum=0, maximum=5), integer(minimum=1, maximum=6), BOTH),
    "other_values": (text(enum=["a"]), text(enum=["b"]), BOTH),
    "other_pattern": (text(pattern="a"), text(pattern="b"), BOTH),
    "other_check": (integer(multipleOf=2), integer(multipleOf=3), BOTH),
    "other_query": (query("select 1"), query("select 2"), BOTH),
    "other_unit": (nulls(mustBeLessThan=5), nulls(mustBeLessThan=5, unit="percent"), BOTH),
    "other_physical_name": (text(physicalName="a"), text(physicalName="b"), BOTH),
}  # fmt: skip


@pytest.mark.parametrize(("old", "new", "breaks"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_changes(project, old, new, breaks):
    files = [document(schema("t", ID | {"c": spec})) for spec in (old, new)]
    assert broken(diff_files(project, *files)) == breaks
    assert broken(diff(project, "new.yaml", "old.yaml")) == {MIRRORED[party] for party in breaks}


A = {"a": text(required=True)}
T, U = schema("t", ID | A), schema("u", ID)
KEYED_BY_A = {"id": integer(required=True), "a": text(primaryKey=True)}
TABLES = {
    "version": (document(T, U, version="2.0.0"), NOBODY),
    "order": (document(U, schema("t", A | ID)), NOBODY),
    "new_table": (document(T, U, schema("v", A)), NOBODY),
    "renamed_table": (document(T | {"name": "v", "physicalName": "t"}, U), NOBODY),
    "nullable_column": (document(schema("t", ID | A | {"b": text(format="email")}), U), NOBODY),
    "required_column": (document(schema("t", ID | A | {"b": A["a"]}), U), PRODUCERS),
    "column_with_a_rule": (
        document(schema("t", ID | A | {"b": text(quality=[CUSTOM])}), U),
        PRODUCERS,
    ),
    "column_with_a_measure": (
        document(schema("t", ID | A | {"b": nulls(mustBeLessThan=5)}), U),
        PRODUCERS,
    ),
    "row_count": (document(T | {"quality": [metric("rowCount", mustNotBe=0)]}, U), PRODUCERS),
    "removed_table": (document(T), CONSUMERS),
    "removed_column": (document(schema("t", ID), U), CONSUMERS),
    "removed_key": (document(schema("t", {"id": integer(required=True)} | A), U), CONSUMERS),
    "renamed_column": (document(schema("t", ID | {"b": A["a"]}), U), BOTH),
    "other_key": (document(schema("t", KEYED_BY_A), U), BOTH),
    "physical_name": (document(T | {"physicalName": "t2"}, U), BOTH),
}


@pytest.mark.parametrize(("new", "breaks"), TABLES.values(), ids=TABLES)
def test_a_table_changes(project, new, breaks):
    changes = diff_files(project, document(T, U), new)
    assert changes
    assert broken(changes) == breaks


def test_a_file_does_not_differ_from_itself(project):
    every = document(schema("t", {name: case[0] for name, case in COLUMNS.items()}))
    assert diff_files(project, every, every) == []


def test_one_table_or_one_party(project):
    old, new = document(T, U), document(T, schema("u", ID | A))
    assert diff_files(project, old, new, "#t") == []
    (change,) = diff_files(project, old, new, "#u")
    assert change["subject"] == "u"
    assert "`a`" in change["change"]
    for party, exits in [("producers", 15), ("consumers", 0), ("operators", 0)]:
        out, _ = project.human("diff", "old.yaml", "new.yaml", "--for", party, exits=exits)
        assert "`a`" in out
        assert "producers" in out


@pytest.mark.parametrize(
    ("words", "exits", "message"),
    [
        (["old.yaml"], 2, ""),
        (["old.yaml", "."], 2, "two"),
        (["old.yaml", "old.yaml", "--for", "consumer"], 2, "consumers"),
        (["old.yaml", "gone.yaml"], 16, "gone.yaml"),
        (["old.yaml#v", "old.yaml#v"], 10, "`v`"),
        (["old.yaml", "other.yaml"], 10, "ODCS"),
    ],
)
def test_a_mistake_is_not_a_breaking_change(project, words, exits, message):
    project.write("old.yaml", document(T, U))
    project.write("other.yaml", "name: other\n")
    assert message in project.human("diff", *words, exits=exits)[1]


def test_two_files_touch_the_project_that_has_their_tables(project, sqlite):
    define(project, sqlite, document(T))
    changes = diff_files(project, document(T), document(schema("t", ID | {"a": text()})))
    assert touched(changes) == {"out.a"}


PROJECT = yaml.safe_load("""
name: shop
parameters:
  least: {type: integer, default: 0, ge: 0}
contracts:
  Order: {columns: {id: {type: integer, gt: 0}, total: {type: integer}, note: {type: string}}, key: [id]}
  Big: {columns: {id: {type: integer}, total: {type: integer}}}
  Spare: {columns: {id: {type: integer}}}
pipeline:
  orders: {extract: orders_in, contract: Order, on_invalid: quarantine, quarantine: bad, max_invalid: 5}
  big: {sql: "select id, total from orders where id > :least", contract: Big}
  notes: {sql: "select id, note from orders"}
  big_out: {load: big_table, from: big}
  notes_out: {load: notes_table, from: notes}
""")


def edited(model, edits):
    """Each edit sets the value at a path, or with None removes it."""
    new = deepcopy(model)
    for path, value in edits.items():
        *parents, key = path.split(".")
        place = new
        for parent in parents:
            place = place.setdefault(parent, {})
        if value is None:
            del place[key]
        else:
            place[key] = deepcopy(value)
    return new


def diff_projects(project, edits, start=None):
    """`start` is edits that both versions have."""
    old = edited(PROJECT, start or {})
    project.write("old/pactline.yaml", yaml.safe_dump(old, sort_keys=False))
    project.write("new/pactline.yaml", yaml.safe_dump(edited(old, edits), sort_keys=False))
    return diff(project, "old", "new")


ORDER, BIG = "contracts.Order.columns", "contracts.Big.columns"
NO_QUARANTINE = {"pipeline.orders.quarantine": None, "pipeline.orders.on_invalid": "reject"}
RENAMED = {"pipeline.big_out": None, "pipeline.large": PROJECT["pipeline"]["big_out"]}
PROJECTS = {
    "sql": ({"pipeline.big.sql": "select id, total * 2 as total from orders"}, NOBODY),
    "new_node": ({"pipeline.more": {"load": "more", "from": "orders"}}, NOBODY),
    "renamed_node": (RENAMED, NOBODY),
    "proved_rule": ({f"{BIG}.id.gt": 0}, NOBODY),
    "looser_extract": ({f"{ORDER}.id.gt": -1}, NOBODY),
    "wider_load": ({"pipeline.notes.sql": "select id, note, total from orders"}, NOBODY),
    "more_tolerated": ({"pipeline.orders.max_invalid": 6}, NOBODY),
    "other_default": ({"parameters.least.default": 1}, NOBODY),
    "looser_parameter": ({"parameters.least.ge": -1}, NOBODY),
    "looser_load": ({f"{BIG}.total.nullable": True}, CONSUMERS),
    "looser_inferred_load": ({f"{ORDER}.note.nullable": True}, CONSUMERS),
    "narrower_load": ({"pipeline.notes.sql": "select id from orders"}, CONSUMERS),
    "removed_load": ({"pipeline.big_out": None}, CONSUMERS),
    "removed_quarantine": (NO_QUARANTINE, CONSUMERS),
    "tighter_extract": ({f"{ORDER}.total.ge": 0}, PRODUCERS),
    "unproved_rule": ({f"{BIG}.total.ge": 0}, PRODUCERS),
    "min_rows": ({"contracts.Big.min_rows": 1}, PRODUCERS),
    "check": ({"contracts.Big.checks.small": "total < id"}, PRODUCERS),
    "new_key": ({"contracts.Big.key": ["total"]}, PRODUCERS),
    "new_column": ({f"{ORDER}.extra": {"type": "date", "nullable": True}}, PRODUCERS),
    "references": ({"pipeline.big.references": [{"columns": ["total"], "to": "orders"}]}, PRODUCERS),
    "fewer_tolerated": ({"pipeline.orders.max_invalid": 4}, PRODUCERS),
    "contract_on_a_load": (
        {"contracts.Few": {"columns": {"id": {"type": "integer", "lt": 9}, "total": "integer"}}}
        | {"pipeline.big_out.contract": "Few"},
        PRODUCERS,
    ),
    "other_source": ({"pipeline.orders.extract": "elsewhere"}, OPERATORS),
    "other_quarantine": ({"pipeline.orders.quarantine": "elsewhere"}, OPERATORS),
    "other_sink": ({"pipeline.big_out.load": "elsewhere"}, OPERATORS),
    "removed_parameter": ({"parameters": None, "pipeline.big.sql": "select id, total from orders"}, OPERATORS),
    "tighter_parameter": ({"parameters.least.le": 9}, OPERATORS),
    "no_default": ({"parameters.least.default": None}, OPERATORS),
    "renamed_pipeline": ({"name": "store"}, OPERATORS),
    "unused_contract": ({"contracts.Spare.columns.id.type": "string"}, BOTH),
    "removed_unused_contract": ({"contracts.Spare": None}, CONSUMERS),
}  # fmt: skip


@pytest.mark.parametrize(("edits", "breaks"), PROJECTS.values(), ids=PROJECTS)
def test_a_project_changes(project, edits, breaks):
    changes = diff_projects(project, edits)
    assert changes
    assert broken(changes) == breaks


def test_profiles_are_not_compared(project):
    assert diff_projects(project, {"profiles.main.assets.orders_in.path": "orders.csv"}) == []


def refers(to, column="id", node="big"):
    return {
        f"pipeline.{node}.references": [{"columns": ["total"], "to": to, "to_columns": [column]}]
    }


FEW = {"contracts.Few": {"columns": {"id": {"type": "integer", "lt": 9}, "total": "integer"}}}
FEW_LOADED = FEW | {"pipeline.big_out.contract": "Few"}
FEW_ELSEWHERE = FEW | {"pipeline.few": {"extract": "few_in", "contract": "Few"}}
LOAD_RENAMED = RENAMED | {"pipeline.large.contract": "Few"}
STEP_RENAMED = {
    "pipeline.big": None,
    "pipeline.large": PROJECT["pipeline"]["big"],
    "pipeline.big_out.from": "large",
}
PARENT_RENAMED = {"pipeline.few": None, "pipeline.some": FEW_ELSEWHERE["pipeline.few"]}
COPY = {"inputs": {"rows": "Few"}, "outputs": {"result": "Big"}, "sql": "table rows"}
COPYING = {"step": "Copy", "inputs": {"rows": "orders"}}
PORTED = FEW | {"transformations.Copy": COPY, "pipeline.big": COPYING}
PORTED_RENAMED = STEP_RENAMED | {"pipeline.large": COPYING}
# What both versions have, what changes, and whom that breaks.
TWO_STEPS = {
    "other_parent_column": (refers("orders"), refers("orders", "total"), PRODUCERS),
    "other_parent": (FEW_ELSEWHERE | refers("orders"), refers("few"), PRODUCERS),
    "renamed_parent": (FEW_ELSEWHERE | refers("few"), PARENT_RENAMED | refers("some"), NOBODY),
    "renamed_load": (FEW_LOADED, LOAD_RENAMED, NOBODY),
    "renamed_load_tighter": (FEW_LOADED, LOAD_RENAMED | {"contracts.Few.columns.id.lt": 8}, PRODUCERS),
    "renamed_load_looser": (FEW_LOADED, LOAD_RENAMED | {"contracts.Few.columns.id.lt": 10}, CONSUMERS),
    "renamed_load_new_contract": (FEW, LOAD_RENAMED, PRODUCERS),
    "renamed_load_shared_contract": (FEW_ELSEWHERE, LOAD_RENAMED, PRODUCERS),
    "renamed_contract_of_a_load": (FEW_LOADED, {"contracts.Few": None, "contracts.Some": FEW["contracts.Few"], "pipeline.big_out.contract": "Some"}, NOBODY),
    "renamed_step": ({}, STEP_RENAMED, NOBODY),
    "renamed_step_tighter": ({}, STEP_RENAMED | {f"{BIG}.total.ge": 0}, PRODUCERS),
    "tighter_port": (PORTED, {"contracts.Few.columns.id.lt": 8}, PRODUCERS),
    "renamed_step_tighter_port": (PORTED, PORTED_RENAMED | {"contracts.Few.columns.id.lt": 8}, PRODUCERS),
    "other_port_contract": (PORTED, {"transformations.Copy.inputs.rows": "Spare", "contracts.Spare.columns.total": {"type": "integer", "gt": 0}}, PRODUCERS),
    "renamed_step_references": ({}, STEP_RENAMED | refers("orders", node="large"), PRODUCERS),
    "renamed_step_fewer_tolerated": ({"pipeline.big.on_invalid": "reject", f"{BIG}.total.ge": 0}, STEP_RENAMED, PRODUCERS),
}  # fmt: skip


@pytest.mark.parametrize(("start", "edits", "breaks"), TWO_STEPS.values(), ids=TWO_STEPS)
def test_renames_and_references(project, start, edits, breaks):
    assert broken(diff_projects(project, edits, start)) == breaks


BIG_OUT = {"big_out.id", "big_out.total"}
OTHER_ROWS = {"pipeline.big.sql": "select id, total from orders"}
REJECTING = {"pipeline.few.on_invalid": "reject", "pipeline.big.on_invalid": "reject"}
ROWS = {
    "dropped": ({}, {f"{ORDER}.note.min_length": 1}, BIG_OUT),
    "default": ({}, {"parameters.least.default": 1}, BIG_OUT),
    "orphans": (FEW_ELSEWHERE | refers("few") | REJECTING, {"contracts.Few.columns.id.lt": 8}, BIG_OUT),
    "count": ({"pipeline.notes.sql": "select count(*) as n from big"}, OTHER_ROWS, {"notes_out.n"}),
    "exists": ({"pipeline.notes.sql": "select note from orders where exists (select 1 from big)"}, OTHER_ROWS, {"notes_out.note"}),
}  # fmt: skip


@pytest.mark.parametrize(("start", "edits", "columns"), ROWS.values(), ids=ROWS)
def test_other_rows_touch_every_column(project, start, edits, columns):
    assert columns <= touched(diff_projects(project, edits, start))


def test_a_default_touches_only_the_steps_that_use_it(project):
    start = {
        "parameters.least_total": {"type": "integer", "default": 0},
        "pipeline.notes.sql": "select id, note from orders where total > :least_total",
    }
    changes = diff_projects(project, {"parameters.least.default": 1}, start)
    assert touched(changes) == {"big.id", "big.total"} | BIG_OUT


def test_a_project_does_not_break_by_being_written(project, sqlite):
    parent = integer(relationships=[{"to": "t.id"}])
    define(project, sqlite, document(schema("t", ID | {"parent": parent})))
    shutil.copytree(project.folder, project.folder.parent / "old")
    switch_to_written(project)
    assert broken(diff(project, "../old", ".")) == NOBODY


def test_a_change_touches_only_what_is_downstream(project):
    changes = diff_projects(project, {"pipeline.big.sql": "select id, total from orders"})
    assert touched(changes) == {"big.id", "big.total", "big_out.id", "big_out.total"}


def test_a_change_of_a_column_follows_its_lineage(project):
    found = touched(diff_projects(project, {f"{ORDER}.note.nullable": True}))
    assert {"notes.note", "notes_out.note"} <= found
