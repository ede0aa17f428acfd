"""A PostgreSQL source that another session reloads, or of which row security hides a part."""

import pytest
from projects import ITEM, sink, table
from sessions import finish, session, wait_for_lock_waits

PLAIN = "create table items (id bigint, name text); insert into items values (1, 'a'), (2, 'b');"
PARTITIONED = (
    "create table items (id bigint, name text) partition by range (id);"
    "create table low partition of items for values from (0) to (2);"
    "create table high partition of items for values from (2) to (9);"
    "insert into items values (1, 'a'), (2, 'b');"
)
VIEW = "create view shown as select * from items;"
MATERIALIZED = "create materialized view shown as select * from items;"
FUNCTION = (
    "create function all_items() returns setof items language plpgsql stable"
    " as 'begin return query select * from items; end';"
)

TRUNCATE = "truncate items; insert into items values (1, 'a'), (3, 'c')"
NEXT = "create table next (id bigint, name text); insert into next values (1, 'a'), (3, 'c');"
RENAME = f"{NEXT} alter table items rename to old; alter table next rename to items"
RECREATE = f"{NEXT} drop table items; alter table next rename to items"
CHANGE = "update items set id = 3, name = 'c' where id = 2;"
REWRITE = f"{CHANGE} alter table items alter id type integer"

QUERY = {"resource": "db", "query": "select id, name from items"}
CALL = {"resource": "db", "query": "select id, name from all_items()"}


@pytest.fixture(scope="module")
def shared(make_database):
    """One database for all tests, since it takes longer to make than they take to run."""
    db = make_database("postgresql")
    db.run(f"create role {db.name}_reader login")
    return db


@pytest.fixture
def source(shared):
    shared.run(
        "set client_min_messages = error; drop schema public cascade; create schema public;"
        "grant usage on schema public to public"
    )
    return shared


def reader(db):
    return f"{db.name}_reader"


def define(project, source, target, asset, **more_assets):
    """Copies as a role that has no rights but those that the test grants."""
    assets = {"in": asset, **more_assets}
    project.define(
        contracts={"Row": ITEM},
        pipeline={name: {"extract": name, "contract": "Row"} for name in assets}
        | {f"{name}_out": {"load": f"{name}_out", "from": name} for name in assets},
        assets=assets
        | {f"{name}_out": sink("target" if name == "in" else name, "far") for name in assets},
        resources={"db": {"url": source.url_as(reader(source))}, "far": target},
    )


RELOADS = {
    "truncate": (PLAIN, table("items"), TRUNCATE),
    "rename": (PLAIN, table("items"), RENAME),
    "recreate": (PLAIN, table("items"), RECREATE),
    "rewrite": (PLAIN, table("items"), REWRITE),
    "view": (PLAIN + VIEW, table("shown"), TRUNCATE),
    "redefined view": (
        PLAIN + VIEW,
        table("shown"),
        f"{NEXT} create or replace view shown as select * from next",
    ),
    "materialized view": (
        PLAIN + MATERIALIZED,
        table("shown"),
        f"{CHANGE} refresh materialized view shown",
    ),
    "view of a materialized view": (
        f"{PLAIN} {MATERIALIZED} create view outermost as select * from shown;",
        table("outermost"),
        f"{CHANGE} refresh materialized view shown",
    ),
    "truncated partition": (
        PARTITIONED,
        table("items"),
        "truncate high; insert into high values (3, 'c')",
    ),
    "exchanged partition": (
        PARTITIONED,
        QUERY,
        "create table next as select 3::bigint as id, 'c' as name;"
        "alter table items detach partition high;"
        "alter table items attach partition next for values from (2) to (9)",
    ),
    "recreated partition": (
        PARTITIONED,
        QUERY,
        "drop table high; create table high partition of items for values from (2) to (9);"
        "insert into high values (3, 'c')",
    ),
    "query that waits for another table": (
        f"{PLAIN} create table gate as select 1 as one;",
        {"resource": "db", "query": "select id, name from gate, items"},
        f"lock gate; {TRUNCATE}",
    ),
    "query, truncate": (PLAIN, QUERY, TRUNCATE),
    "query, rename": (PLAIN, QUERY, RENAME),
    "query, recreate": (PLAIN, QUERY, RECREATE),
    "query, rewrite": (PLAIN, QUERY, REWRITE),
    "query of a redefined view": (
        PLAIN + VIEW,
        {"resource": "db", "query": "select * from shown"},
        f"{NEXT} create or replace view shown as select * from next",
    ),
    "function": (PLAIN + FUNCTION, CALL, TRUNCATE),
}


def copy_during(start_run, source, reload):
    """The reload commits once the run waits for it."""
    with session(source.psql, reload) as send:
        run = start_run()
        wait_for_lock_waits(source)
        send("commit")
        return finish(run)


# With `allow_empty`, the guard against empty sources cannot hide a wrong read.
@pytest.mark.parametrize(("setup", "asset", "reload"), RELOADS.values(), ids=list(RELOADS))
def test_a_reload_is_read_whole(project, source, sqlite, start, setup, asset, reload):
    grant = f"grant select on all tables in schema public to {reader(source)}"
    source.run(setup + grant)
    define(project, source, sqlite, asset | {"allow_empty": True})
    copy_during(start, source, f"{reload}; {grant}")
    assert sqlite.dump("target") == "1:a 3:c"


@pytest.mark.parametrize(
    "reload", [TRUNCATE, RENAME, REWRITE], ids=["truncate", "rename", "rewrite"]
)
def test_a_reload_under_grants_on_columns(project, source, sqlite, start, reload):
    grant = f"grant select (id, name) on items to {reader(source)}"
    source.run(PLAIN + grant)
    define(project, source, sqlite, table("items", allow_empty=True))
    copy_during(start, source, f"{reload}; {grant}")
    assert sqlite.dump("target") == "1:a 3:c"


def test_a_reloaded_source_does_not_empty_a_file(project, source, start):
    source.run(PLAIN + FUNCTION)
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "out": {"load": "out", "from": "raw"},
        },
        assets={
            "in": CALL | {"allow_empty": True},
            "out": {"path": "out.csv", "write_mode": "replace"},
        },
        resources={"db": source},
    )
    copy_during(start, source, TRUNCATE)
    assert sorted((project.folder / "out.csv").read_text().split()) == ["1,a", "3,c", "id,name"]


def test_a_reload_beside_the_sink(project, source, start):
    source.run(PLAIN)
    project.steps_over(source, {"items": ITEM}, {}, load="items")
    copy_during(start, source, RENAME)
    assert source.dump("target") == "1:a 3:c"


POLICY = "alter table items enable row level security; create policy one on items using (id = 1);"
HIDDEN = {
    "table": ("", table("items")),
    "query": ("", QUERY),
    "function": (FUNCTION, CALL),
    "invoker's view": (
        "create view shown with (security_invoker) as select * from items;",
        table("shown"),
    ),
    "owner's view": (VIEW + "alter view shown owner to {reader};", table("shown")),
    "forced on the owner": (
        "alter table items owner to {reader}; alter table items force row level security;",
        table("items"),
    ),
}


@pytest.mark.parametrize(("setup", "asset"), HIDDEN.values(), ids=list(HIDDEN))
def test_row_security_is_refused_unless_accepted(project, source, sqlite, setup, asset):
    grant = f"grant select on all tables in schema public to {reader(source)}"
    source.run(PLAIN + POLICY + setup.format(reader=reader(source)) + grant)
    sqlite.run(PLAIN.replace("items", "target"))
    define(project, source, sqlite, asset)
    assert "row_security: accept" in project.run(exits=17).messages()
    assert sqlite.dump("target") == "1:a 2:b"
    define(project, source, sqlite, asset | {"row_security": "accept"})
    project.run()
    assert sqlite.dump("target") == "1:a"


def test_row_security_that_hides_nothing_from_a_view_s_owner(project, source, sqlite):
    source.run(f"{PLAIN} {POLICY} {VIEW} grant select on shown to {reader(source)}")
    define(project, source, sqlite, table("shown"))
    project.run()
    assert sqlite.dump("target") == "1:a 2:b"


@pytest.mark.parametrize("asset", [table("items"), QUERY], ids=["table", "query"])
def test_one_source_does_not_accept_row_security_for_another(project, source, sqlite, asset):
    source.run(f"{PLAIN} {POLICY} grant select on items to {reader(source)}")
    define(project, source, sqlite, asset, lenient=table("items", row_security="accept"))
    assert "row_security: accept" in project.run(exits=17).messages()
    assert sqlite.tables() == []


def test_row_security_that_is_enabled_while_the_run_waits(project, source, sqlite, start):
    source.run(f"{PLAIN} grant select on items to {reader(source)}")
    define(project, source, sqlite, QUERY)
    with session(source.psql, POLICY) as send:
        run = start()
        wait_for_lock_waits(source)
        send("commit")
        assert "row_security: accept" in finish(run, exits=17).messages()


def test_one_source_does_not_accept_row_security_for_a_function(project, source, sqlite):
    source.run(f"{PLAIN} {POLICY} {FUNCTION} grant select on items to {reader(source)}")
    define(project, source, sqlite, CALL, lenient=table("items", row_security="accept"))
    assert "row_security: accept" in project.run(exits=17).messages()


def test_a_function_s_table_that_is_reloaded_is_not_taken_for_empty(project, source, sqlite, start):
    source.run(f"{PLAIN} {FUNCTION} grant select on items to {reader(source)}")
    define(project, source, sqlite, CALL)
    project.run()
    copy_during(start, source, TRUNCATE)
    assert sqlite.dump("target") == "1:a 3:c"
