"""What an earlier release stored must go on being understood. Never rewrite these dumps."""

from projects import ITEM, ROOT, sink, table

STORED = ROOT / "tests/cases/stored"


def test_a_ledger_and_a_cursor_of_format_1(project, sqlite):
    project.write("pactline.yaml", (STORED / "pactline.yaml").read_text())
    sqlite.run((STORED / "format-1.sql").read_text())
    (project.folder / "shop.db").symlink_to(sqlite.path)
    sqlite.run(
        "insert into events values (4, '2024-03-04 00:00:00', 'd'); update events set name = 'B' where id = 2"
    )

    repeated = project.call("run", "--run-id", "first")
    assert {load["outcome"] for load in repeated["loads"].values()} == {"skipped"}

    answer = project.run()
    assert [d["code"] for d in answer["diagnostics"] if d["severity"] != "note"] == ["PMDATA105"]
    assert answer["loads"]["copy"]["rows"] == 2
    assert sqlite.column("select name from copy order by id") == ["a", "B", "d"]
    assert sqlite.column("select name from rejects") == ["c"]
    versions = "select name, valid_to is null from versions order by id, valid_from"
    assert sqlite.query(versions) == [("a", "1"), ("b", "0"), ("B", "1"), ("d", "1")]


def test_a_cursor_of_format_1_has_no_mark_of_a_snapshot(project, postgres):
    postgres.run(
        "create table source (id bigint, name text); insert into source values (1, 'a'), (5, 'e')"
    )
    project.define(
        contracts={"Row": ITEM},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "out": {"load": "out", "from": "raw"},
        },
        assets={"in": table("source", cursor="id"), "out": sink("target", mode="merge")},
        resources={"db": postgres},
    )
    project.run()
    postgres.run("update _pactline_state set source_digest = left(source_digest, 16)")

    postgres.run("insert into source values (6, 'f')")
    assert project.run()["loads"]["out"]["rows"] == 2
    postgres.run("insert into source values (2, 'late')")
    project.run()
    assert postgres.dump("target") == "1:a 2:late 5:e 6:f"
