"""Where Databricks differs from the Spark that stands in for it."""

from marks import on
from projects import ITEM, UNKEYED, sink, table


@on("databricks")
def test_a_result_that_the_driver_cuts_short_is_not_published(project, there, sqlite):
    there.create("cut_short", "id bigint, name string", "(1, 'a'), (2, 'b'), (3, 'c')")
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "out": {"load": "out", "from": "raw"},
        },
        assets={"in": table("cut_short", "source", schema=there.schema), "out": sink("t")},
        resources={"source": there, "db": sqlite},
        settings={"retries": 0},
    )
    assert "ended early, with 2 rows missing" in project.run(exits=13).messages()
    assert sqlite.query("select name from sqlite_master") == []


@on("databricks")
def test_a_service_principal_logs_in_and_cannot_write_to_iceberg(project, there):
    there.url = there.url.replace("token:dummy", "robot:a%26b")
    there.run(
        "create schema ice.of_databricks",
        "create table ice.of_databricks.target (id bigint, name string) using iceberg",
    )
    project.csv_to_table(there, catalog="ice", schema="of_databricks")
    assert "could be applied twice" in project.run("id,name\n1,a\n", exits=12).messages()


@on("databricks")
def test_no_later_write_is_taken_for_an_append_that_never_landed(project, there):
    there.create("target", "id bigint, name string")
    there.run("alter table {}.target add constraint short check (length(name) < 3)")
    project.csv_to_table(there, UNKEYED, mode="append", schema=there.schema)
    project.write("in.csv", "id,name\n1,long\n")
    project.call("run", "--run-id=refused", exits=13)
    there.run(
        "alter table {}.target drop constraint short", "insert into {}.target values (7, 'a')"
    )
    project.call("run", "--run-id=refused")
    assert there.dump("target", "id") == "1 7"

    # As if a run had died between its notice and its rows.
    version = there.query("describe history {}.target limit 1")[0][0]
    there.run(
        f"update {{}}._pactline_notices set run_id = 'died', bookmark = '{version} '",
        "insert into {}.target values (8, 'a'), (9, 'b')",
    )
    project.call("run", "--run-id=died")
    assert there.dump("target", "id") == "1 1 7 8 9"
