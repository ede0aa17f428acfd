"""What the text of the documentation page holds, and what it must not."""

import json
import shutil

import pytest
from odcs_files import define, document, metric, schema, sql, typed
from projects import Project, table

NUMBER = "918273645"


def contract(*rules):
    return document(schema("t", {"n": typed("integer"), "word": typed()}, quality=list(rules)))


def page(project, *words):
    project.call("generate", "docs", "-o", "docs.html", *words)
    return (project.folder / "docs.html").read_text()


def report(project, exits=0):
    project.write("run.json", json.dumps(project.run(f"n,word\n{NUMBER},a\n", exits=exits)))
    return "--report", "run.json"


def with_sql(key, word):
    if key == "where":
        return table("source", where=f"word <> '{word}'")
    return {"resource": "db", "query": f"select * from source where word <> '{word}'"}


@pytest.mark.parametrize("key", ["query", "where"])
@pytest.mark.parametrize("word", ["${WORD}", "${file:word.txt}", "hunter2"])
def test_a_sources_sql_is_shown_unless_it_holds_a_variable(project, db, key, word):
    project.environment["WORD"] = "hunter2"
    project.write("word.txt", "hunter2")
    define(project, db, contract(), with_sql(key, word))
    assert ("hunter2" in page(project)) == (word == "hunter2")


@pytest.mark.parametrize("key", ["query", "where"])
def test_the_bytes_depend_on_neither_the_folder_nor_a_variable(project, sqlite, tmp_path, key):
    define(project, sqlite, contract(), with_sql(key, "${WORD}"))
    copy = Project(shutil.copytree(project.folder, tmp_path / "copy"))
    project.environment["WORD"], copy.environment["WORD"] = "one", "another"
    assert page(project) == page(project) == page(copy)


@pytest.mark.parametrize(
    ("more", "exits"),
    [
        ({"mustNotBe": 0}, 0),
        ({"mustBe": 0}, 17),
        ({"mustBeBetween": [1, 2]}, 17),
        ({"mustBe": 0, "severity": "warning"}, 0),
        ({"mustBe": 0, "description": "Keep `n` low.\nReally."}, 17),
    ],
)
def test_the_result_of_a_query_is_left_out(project, sqlite, more, exits):
    rules = [sql(f"select {pick}(n) from t", **more) for pick in ("min", "max")]
    define(project, sqlite, contract(*rules, metric("rowCount", mustBe=1)))
    words = report(project, exits)
    assert NUMBER in (project.folder / "run.json").read_text()
    text = page(project, *words)
    assert NUMBER not in text.replace(",", "")
    assert text == page(project, *words) != page(project)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace('"test"', '"other"'),
        lambda text: text[:-1],
        lambda _: "The run succeeded.",
        lambda _: "[]",
        lambda _: "",
    ],
    ids=["other pipeline", "cut short", "not JSON", "not a report", "empty"],
)
def test_a_wrong_report_is_refused(project, sqlite, spoil):
    define(project, sqlite, contract())
    words = report(project)
    project.write("run.json", spoil((project.folder / "run.json").read_text()))
    assert "run.json" in project.human("generate", "docs", "-o", "docs.html", *words, exits=10)[1]
    assert not (project.folder / "docs.html").exists()


def test_a_wrong_extension_is_refused(project, sqlite):
    define(project, sqlite, contract())
    assert ".html" in project.human("generate", "docs", "-o", "docs.pdf", exits=2)[1]
    assert not (project.folder / "docs.pdf").exists()
