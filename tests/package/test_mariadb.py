"""examples/mariadb, built from the installed headers alone, against a real MariaDB."""

import itertools
import os
import re
import shutil

import pytest
from building import ROOT, compile_text, run
from projects import ITEM, Project, sink, table

numbers = itertools.count()


class Database:
    def __init__(self, server, library):
        self.server = server
        self.name = f"db{next(numbers)}"
        self.url = f"mariadb://root@127.0.0.1:{server.port}/{self.name}"
        self.resource = {"url": self.url, "library": str(library)}
        server.run(f"create database {self.name}")

    def run(self, sql):
        return self.server.run(sql, self.name)


@pytest.fixture
def db(mariadb, mariadb_library):
    return Database(mariadb, mariadb_library)


@pytest.fixture
def project(package, tmp_path):
    made = Project(tmp_path)
    made.environment["PATH"] = f"{package}/bin:{os.environ['PATH']}"
    return made


def test_it_conforms(package, db, mariadb_library):
    run(
        package / "bin/pactline-conformance",
        "--library",
        mariadb_library,
        "--loose-text",
        "VARCHAR(9) COLLATE utf8mb4_general_ci",
        db.url,
        env={},
    )


def test_the_reference_pipeline_runs_inside_it(project, db):
    example = ROOT / "examples/sql-to-sql"
    db.run((example / "sql/source-data.sql").read_text())
    shutil.copytree(
        example, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("database")
    )
    text = (example / "pactline.yaml").read_text()
    resource = f'{{url: "{db.url}", library: "{db.resource["library"]}"}}'
    project.write("pactline.yaml", re.sub(r'\{url: "sqlite:[^}]*\}', resource, text))
    assert project.call("run", "--profile", "sqlite")["rows_transferred"] == 0
    summary = db.run("select customer_id, paid_order_total from customer_order_summary order by 1")
    assert summary == [["1", "205.50"], ["2", "300.00"], ["3", "0.00"]]


def test_a_failed_run_leaves_the_table_as_it_was(project, db):
    project.csv_to_table(db.resource)
    project.run("id,name\n1,a\n")
    assert project.run("id,name\n2,b\n0,c\n", exits=17).broken_rules() == {"id.gt": 1}
    assert db.run("select * from target") == [["1", "a"]]


def test_a_table_with_no_transactions_is_no_sink(project, db):
    db.run("create table target (id bigint primary key, name text) engine = MyISAM")
    project.csv_to_table(db.resource)
    assert "has no transactions" in project.run("id,name\n1,a\n", exits=None).messages()
    assert db.run("select * from target") == []


def test_a_source_is_compared_by_code_point_whatever_its_collation(project, db):
    db.run(
        "create table t (id int, name varchar(9) collate latin1_swedish_ci); insert into t values (1, 'a'), (2, 'A'), (3, 'a ')"
    )
    project.steps_over(db.resource, {"t": ITEM}, {"found": "select id from t where name = 'a'"})
    assert project.show("found") == [("1",)]


def test_an_impossible_date_breaks_the_contract(project, db):
    db.run(
        "set sql_mode = allow_invalid_dates; create table t (day date); insert into t values ('2024-02-29'), ('2023-02-29'), ('0000-00-00')"
    )
    project.steps_over(db.resource, {"t": {"columns": {"day": "date"}}}, {})
    assert project.call("show", "t", exits=17).broken_rules() == {"day.type": 2}


def test_a_quarantine_that_needs_an_unclaimed_cast_is_refused(project, db):
    project.define(
        contracts={"T": {"columns": {"id": {"type": "integer", "gt": 0}, "x": "float"}}},
        pipeline={
            "t": {"extract": "t", "contract": "T"},
            "s": {
                "sql": "select id - 1 as id, x from t",
                "contract": "T",
                "on_invalid": "quarantine",
                "quarantine": "bad",
            },
            "out": {"load": "out", "from": "s"},
        },
        assets={"t": table("t"), "bad": table("bad"), "out": sink("target")},
        resources={"db": db.resource},
    )
    assert "which this quarantine needs" in project.call("plan", exits=12).messages()


def test_a_column_that_changes_itself_is_no_sink(project, db):
    db.run(
        "create table target (id bigint primary key, at timestamp(6) on update now(6)) engine = InnoDB"
    )
    project.csv_to_table(db.resource, {"columns": {"id": "integer", "at": "timestamptz"}})
    assert "`at`" in project.run("id,at\n1,2020-01-01T00:00:00Z\n", exits=17).messages()


def test_no_delete_cascades_to_a_table_that_the_user_cannot_see(project, db):
    db.run(f"""
        create table `tär-get` (id bigint primary key, name text) engine = InnoDB;
        insert into `tär-get` values (1, 'a');
        create database hidden; create table hidden.child (
          id bigint, foreign key (id) references {db.name}.`tär-get` (id) on delete cascade) engine = InnoDB;
        insert into hidden.child values (1);
        create user etl; grant all on {db.name}.* to etl; grant process on *.* to etl""")
    project.csv_to_table(db.resource | {"user": "etl"})
    text = (project.folder / "pactline.yaml").read_text()
    project.write("pactline.yaml", text.replace("table: target", "table: tär-get"))
    assert "cannot see" in project.run("id,name\n2,b\n", exits=None).messages()
    assert db.run("select * from hidden.child") == [["1"]]


def test_a_rehearsal_creates_nothing_and_says_what_it_left_out(project, db):
    project.csv_to_table(db.resource, schema="rehearsed")
    project.write("in.csv", "id,name\n1,a\n")
    assert "was not tried" in project.call("run", "--dry-run").messages()
    project.call("doctor")
    assert db.run("show databases like 'rehearsed'") == []
    project.run()
    assert db.run("select * from rehearsed.target") == [["1", "a"]]


def test_two_users_of_one_database_do_not_wait_for_each_other(project, db):
    db.run("create user second; grant all on *.* to second")
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "a": {"load": "a", "from": "raw"},
            "b": {"load": "b", "from": "raw"},
        },
        assets={"in": {"path": "in.csv"}, "a": sink("a"), "b": sink("b", "other")},
        resources={"db": db.resource, "other": db.resource | {"user": "second"}},
        settings={"lock_timeout": "2s"},
    )
    for name in "xy":
        project.run(f"id,name\n1,{name}\n")
    assert db.run("select a.name, b.name from a, b") == [["y", "y"]]


def test_an_empty_table_keeps_no_cursor_of_another_pipeline(project, db):
    db.run("create table t (id int, name text); insert into t values (1, 'a'), (2, 'b')")

    def load(name, **source):
        project.define(
            name=name,
            contracts={"Row": ITEM},
            pipeline={
                "t": {"extract": "t", "contract": "Row"},
                "out": {"load": "out", "from": "t"},
            },
            assets={"t": table("t", **source), "out": sink("target", mode="merge")},
            resources={"db": db.resource},
        )
        project.run()

    load("incremental", cursor="id", lookback=0)
    db.run("delete from target")
    load("other", where="id = 2")
    load("incremental", cursor="id", lookback=0)
    assert db.run("select id from target order by 1") == [["1"], ["2"]]


def test_text_with_a_nul_breaks_the_contract(project, db):
    db.run(
        "create table t (id int, name text); insert into t values (1, concat('a', char(0))), (2, 'b')"
    )
    project.steps_over(db.resource, {"t": ITEM}, {})
    assert project.call("show", "t", exits=17).broken_rules() == {"name.type": 1}


def test_doctor_shows_its_versions(project, db):
    project.csv_to_table(db.resource)
    project.write("in.csv", "id,name\n")
    output, _ = project.human("doctor")
    assert "MariaDB 10." in output
    assert "MariaDB Connector/C" in output


ENTRY = """
#include <cstdlib>
#include <pactline/sdk.hpp>
using namespace pactline::core;
extern "C" const PluginEntry* pactline_engine() {
  static const PluginEntry entry{FIELDS, []() -> Engine* { std::abort(); }};
  return &entry;
}
"""


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            ENTRY.replace("FIELDS", "sdk_version + 1, header_version, layout_mark"),
            "of the engine SDK",
        ),
        (ENTRY.replace("FIELDS", 'sdk_version, "0.0.9", layout_mark'), "built for Pactline 0.0.9"),
        (
            "#define _GLIBCXX_DEBUG"
            + ENTRY.replace("FIELDS", "sdk_version, header_version, layout_mark"),
            "built with an incompatible C++ standard library",
        ),
        ("int nothing;", "it exports no engine"),
    ],
    ids=["sdk", "release", "layout", "empty"],
)
def test_an_incompatible_library_is_refused_before_it_is_called(package, project, text, says):
    compile_text(package, text, "-shared", "-fPIC", "-o", project.folder / "other.so")
    project.csv_to_table({"url": "mariadb://localhost/none", "library": "other.so"})
    messages = project.call("validate", exits=16).messages()
    assert messages.startswith("PMEXEC205")
    assert says in messages
