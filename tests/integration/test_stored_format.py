"""What an earlier release stored must go on being understood. Never rewrite these dumps."""

from projects import ROOT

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
