"""Loads that would take away published rows: empty sources, `max_shrink` and invalid rows."""

import pytest
from databases import DuckDb
from projects import ITEM, sink, table

NAMED = {
    "columns": {"id": ITEM["columns"]["id"], "name": {"type": "string", "max_length": 1}},
    "key": ["id"],
}
FULL = "id,name\n1,a\n2,b\n3,c\n4,d\n"
EMPTY = "id,name\n"
MOSTLY_INVALID = "id,name\n1,a\n2,long\n3,long\n4,long\n"
REJECT = {"on_invalid": "reject"}
SINKS = {
    "replace": sink("target"),
    "swap": sink("target", replace_strategy="swap"),
    "history": sink("target", mode="history", key=["id"]),
    "merge": sink("target", mode="merge"),
    "update": sink("target", mode="update"),
    "delete_insert": sink("target", mode="delete_insert", partition_by=["id"]),
    "csv": {"path": "out.csv", "write_mode": "replace"},
    "jsonl": {"path": "out.jsonl", "write_mode": "replace"},
    "parquet": {"path": "out.parquet", "write_mode": "replace"},
}
OVERWRITING = ["replace", "swap", "history", "csv", "jsonl", "parquet"]
COPY = "create table items (id bigint, name text); insert into items values (1, 'a'), (2, 'b');"


def define(project, db, out, source=None, step=None, contract=NAMED, **extract):
    pipeline = {"raw": {"extract": "in", "contract": "Row", **extract}}
    if step:
        pipeline["step"] = {"sql": step}
    project.define(
        contracts={"Row": contract},
        pipeline=pipeline | {"out": {"load": "out", "from": "step" if step else "raw"}},
        assets={"in": source or {"path": "in.csv"}, "out": out},
        resources={"db": db},
    )


def published(project, db, kind):
    """The current keys, as in `124`."""
    if kind == "parquet":
        rows = f"'{project.folder / 'out.parquet'}'".replace("[", "[[]")
        return "".join(DuckDb(":memory:").column(f"select id from {rows} order by id"))
    if kind in ("csv", "jsonl"):
        return "".join(sorted(filter(str.isdigit, (project.folder / f"out.{kind}").read_text())))
    current = "where valid_to is null" if kind == "history" else ""
    return "".join(db.column(f"select id from target {current} order by id"))


def assert_refused(project, csv, words):
    messages = project.run(csv, exits=17).messages()
    assert "PMDATA109" in messages
    assert words in messages


@pytest.mark.parametrize("kind", OVERWRITING)
def test_an_empty_source_needs_allow_empty(project, sqlite, kind):
    define(project, sqlite, SINKS[kind])
    project.run(EMPTY)
    project.run(EMPTY)
    project.run(FULL)
    assert_refused(project, EMPTY, "allow_empty")
    assert published(project, sqlite, kind) == "1234"
    define(project, sqlite, SINKS[kind], {"path": "in.csv", "allow_empty": True})
    project.run()
    assert published(project, sqlite, kind) == ""


@pytest.mark.parametrize("kind", ["merge", "update", "delete_insert"])
def test_a_load_that_takes_nothing_away_is_not_refused(project, sqlite, kind):
    sqlite.run(COPY.replace("items", "target") + "insert into target values (3, 'c'), (4, 'd')")
    define(project, sqlite, SINKS[kind] | {"max_shrink": 0}, **REJECT)
    project.run(EMPTY)
    project.run(MOSTLY_INVALID)
    assert sqlite.dump("target") == "1:a 2:b 3:c 4:d"


def test_an_empty_table_whose_constraints_prove_its_contract(project, db):
    project.csv_to_table(db)
    project.run(FULL)
    db.run("create table items (id bigint primary key check (id > 0), name text not null)")
    define(project, db, SINKS["replace"], table("items"), "select * from raw", ITEM)
    assert_refused(project, None, "allow_empty")
    project.call("run", "--dry-run", exits=17)
    assert published(project, db, "replace") == "1234"


def test_a_where_that_selects_nothing_is_empty_and_a_step_s_filter_is_not(project, sqlite):
    sqlite.run(COPY)
    define(project, sqlite, SINKS["replace"], table("items"))
    project.run()
    define(project, sqlite, SINKS["replace"], table("items", where="id > 5"))
    assert_refused(project, None, "allow_empty")
    define(project, sqlite, SINKS["replace"], table("items"), "select * from raw where id > 5")
    project.run()
    assert sqlite.dump("target") == ""


def test_an_empty_side_of_a_join_keeps_every_sink(project, sqlite):
    sqlite.run(COPY + COPY.replace("items", "wanted"))
    step = "select i.id, i.name from items i join wanted w on w.id = i.id"
    project.steps_over(sqlite, {"items": ITEM, "wanted": ITEM}, {"step": step}, load="step")
    project.run()
    sqlite.run("delete from wanted")
    assert_refused(project, None, "`wanted` has no rows")
    assert sqlite.dump("target") == "1:a 2:b"


@pytest.mark.parametrize(
    ("kind", "limit"), [(kind, "50%" if at % 2 else 2) for at, kind in enumerate(OVERWRITING)]
)
def test_max_shrink_allows_its_limit_and_no_more(project, sqlite, kind, limit):
    define(project, sqlite, SINKS[kind] | {"max_shrink": limit})
    project.run(FULL)
    assert_refused(project, "id,name\n1,a\n", "max_shrink")
    assert published(project, sqlite, kind) == "1234"
    project.run("id,name\n1,a\n2,b\n")
    assert published(project, sqlite, kind) == "12"


def test_max_shrink_holds_under_allow_empty(project, sqlite):
    source = {"path": "in.csv", "allow_empty": True}
    define(project, sqlite, SINKS["replace"] | {"max_shrink": "99%"}, source)
    project.run(FULL)
    assert_refused(project, EMPTY, "max_shrink")


def test_max_shrink_counts_a_file_s_rows_and_not_its_lines(project, sqlite):
    define(project, sqlite, SINKS["csv"] | {"max_shrink": 0}, contract=ITEM)
    project.run('id,name\n1,"a\nb\nc"\n2,b\n')
    project.run("id,name\n1,a\n2,b\n")
    assert_refused(project, 'id,name\n1,"a\nb\nc"\n', "max_shrink")


def test_only_the_replaced_partitions_count(project, db):
    out = sink("target", mode="delete_insert", partition_by=["name"], max_shrink="50%")
    define(project, db, out, **REJECT)
    project.run("id,name\n1,a\n2,a\n3,a\n4,b\n5,b\n6,b\n")
    assert_refused(project, "id,name\n1,a\n", "max_shrink")
    assert_refused(project, "id,name\n1,a\n2,a\n0,a\n-1,a\n-2,a\n", "max_invalid")
    project.run("id,name\n1,a\n2,a\n")
    assert published(project, db, "replace") == "12456"


@pytest.mark.parametrize("kind", [kind for kind in OVERWRITING if kind != "history"])
def test_mostly_invalid_rows_need_max_invalid(project, sqlite, kind):
    define(project, sqlite, SINKS[kind], **REJECT)
    project.run(MOSTLY_INVALID)
    project.run(FULL)
    assert_refused(project, MOSTLY_INVALID, "3 of the 4 rows")
    assert published(project, sqlite, kind) == "1234"
    project.run("id,name\n1,a\n2,b\n3,long\n4,long\n")
    assert published(project, sqlite, kind) == "12"
    define(project, sqlite, SINKS[kind], max_invalid=3, **REJECT)
    project.run(MOSTLY_INVALID)
    assert published(project, sqlite, kind) == "1"


@pytest.mark.parametrize("kind", ["replace", "swap", "csv"])
def test_new_keys_do_not_make_up_for_mostly_invalid_old_ones(project, sqlite, kind):
    define(project, sqlite, SINKS[kind], **REJECT)
    project.run("id,name\n1,a\n2,b\n")
    assert_refused(project, "id,name\n1,long\n2,long\n3,long\n4,d\n5,e\n", "max_invalid")


def versions(db):
    """As in `1:a 2:b.`, where a full stop marks a closed version."""
    rows = db.query("select id, name, valid_to from target order by id, valid_from")
    return " ".join(f"{key}:{name}{'.' if end else ''}" for key, name, end in rows)


def test_history_keeps_the_key_of_an_invalid_row_open(project, db):
    define(project, db, SINKS["history"], **REJECT)
    project.run(FULL)
    project.run("id,name\n1,A\n2,long\n4,d\n5,long\n")
    assert versions(db) == "1:a. 1:A 2:b 3:c. 4:d"
    project.run("id,name\n1,A\n2,b\n")
    assert versions(db) == "1:a. 1:A 2:b 3:c. 4:d."


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (None, "1:a 2:b 3:c."),
        ("select name, id from raw where id < 9", "1:a 2:b 3:c."),
        ("select id + 10 as id, name from raw", "11:a 12:b 13:c"),
        ("select id, max(name) as name from raw group by id", "1:a 2:b 3:c."),
    ],
    ids=["extract", "copied key", "computed key", "grouped"],
)
def test_history_of_a_table_with_an_invalid_row(project, sqlite, step, expected):
    sqlite.run(COPY + "insert into items values (3, 'c')")
    define(project, sqlite, SINKS["history"], table("items"), step, **REJECT)
    project.run()
    sqlite.run("update items set name = 'long' where id = 2; delete from items where id = 3")
    project.run()
    assert versions(sqlite) == expected


@pytest.mark.parametrize("key", ["2x", ""], ids=["malformed", "missing"])
def test_history_closes_nothing_while_a_key_is_unreadable(project, sqlite, key):
    define(project, sqlite, SINKS["history"], **REJECT)
    project.run(FULL)
    assert "PMDATA110" in project.run(f"id,name\n1,a\n{key},b\n3,C\n").messages()
    assert versions(sqlite) == "1:a 2:b 3:c. 3:C 4:d"


def test_history_keeps_a_repeated_key_open(project, sqlite):
    define(project, sqlite, SINKS["history"], **REJECT)
    project.run(FULL)
    project.run(FULL + "2,b\n", exits=None)
    assert versions(sqlite) == "1:a 2:b 3:c 4:d"


def test_a_version_that_stays_open_does_not_break_unique(project, sqlite):
    columns = {"id": "integer", "name": {"type": "string", "max_length": 1, "unique": True}}
    define(
        project, sqlite, SINKS["history"], contract={"columns": columns, "key": ["id"]}, **REJECT
    )
    project.run(FULL)
    assert "name.unique" in project.run("id,name\n1,b\n2,long\n3,c\n4,d\n", exits=17).broken_rules()
    assert versions(sqlite) == "1:a 2:b 3:c 4:d"
