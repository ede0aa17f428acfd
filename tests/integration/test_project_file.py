"""Each mistake in tests/cases/mistakes.yaml is made in a sound project, and must be pointed at."""

import json

import pytest
import yaml
from projects import ROOT

CASES = yaml.safe_load((ROOT / "tests/cases/mistakes.yaml").read_text())
SOUND = CASES["project"]


def underlined(diagnostic):
    line, carets = diagnostic["excerpt"].split("\n")
    return line[carets.index("^") : len(carets)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_sound_project_is_valid(project, line_end):
    project.write("pactline.yaml", "\ufeff" + SOUND.replace("\n", line_end))
    assert project.call("validate")["diagnostics"] == []


@pytest.mark.parametrize("case", CASES["mistakes"], ids=lambda case: case["write"])
def test_mistake(project, case):
    text = SOUND.replace(case["for"], case["write"], 1)
    assert text != SOUND
    project.write("pactline.yaml", text)
    answer = project.call("validate", exits=case.get("exits", 10))
    [found] = answer["diagnostics"]
    assert (found["code"], underlined(found)) == (case["code"], case["at"])
    assert text.splitlines()[found["line"] - 1][found["column"] - 1 :].startswith(case["at"])
    assert found["hint"]
    assert case.get("says", "") in answer.messages()


def test_independent_mistakes_come_together(project):
    text = SOUND.replace("gt: 0", "gtt: 0").replace("extract: items_file", "extract: item_file")
    text = text.replace("pipeline:", "pipeline:\n  extra: {sql: 'select a, 1 + true as b'}")
    project.write("pactline.yaml", text)
    found = project.call("validate", exits=10)["diagnostics"]
    assert sorted(map(underlined, found)) == ["a", "gtt", "item_file", "true"]


def test_a_mistake_as_people_read_it(project):
    project.write("pactline.yaml", SOUND.replace("upper(name)", "upper(nmae)"))
    assert project.human("validate", exits=10)[1].splitlines() == [
        "error[PMSQL102]: there is no column `nmae`",
        "   --> pactline.yaml:17:24",
        " 17 |       select id, upper(nmae) as name, price",
        "    |                        ^^^^",
        "  help: did you mean `name`?",
    ]


def test_places_survive_json_escapes(project):
    model = yaml.safe_load(SOUND)
    model["pipeline"]["cheap"]["sql"] = "select 'é\"\\\t' as a,\n\twrong from items"
    project.write("pactline.yaml", json.dumps(model, indent="\t"))
    assert list(map(underlined, project.call("validate", exits=10)["diagnostics"])) == ["wrong"]


def test_includes_join_the_project(project):
    model = yaml.safe_load(SOUND)
    query = model["transformations"]["Shout"].pop("sql")
    model["transformations"]["Shout"]["sql_file"] = "shout.sql"
    for part in ["contracts", "transformations"]:
        project.write(f"parts/{part}.yaml", yaml.safe_dump({part: model.pop(part)}))
    project.write("parts/shout.sql", query)
    project.write(
        "pactline.yaml", yaml.safe_dump(model | {"include": ["parts/*.yaml", "pactline.yaml"]})
    )
    project.call("validate")
    project.write("parts/shout.sql", "-- é\nselect idd from source")
    [found] = project.call("validate", exits=10)["diagnostics"]
    assert (found["file"], found["line"], found["column"]) == ("parts/shout.sql", 2, 8)
    project.write("parts/more.yaml", "contracts: {item: {columns: {a: date}}}")
    assert "defined twice" in project.call("validate", exits=10).messages()


def test_profiles_extend_and_are_chosen(project):
    more = """
  other:
    extends: main
    sql_pushdown: ${PUSHDOWN}
    assets: {items_table: {table: "${TABLE}_$${x}"}}
"""
    project.write("pactline.yaml", SOUND + more)
    assert "several profiles" in project.call("plan", exits=10).messages()
    assert "PUSHDOWN is not set" in project.call("plan", "--profile=other", exits=16).messages()
    project.environment |= {"PUSHDOWN": "required", "TABLE": "t", "PACTLINE_PROFILE": "other"}
    [load] = project.call("plan")["transactions"][0]["loads"]
    assert (load["table"], load["write_mode"]) == ("t_${x}", "replace")
    assert project.call("plan", "--profile=main")["profile"] == "main"


def test_null_clears_an_inherited_asset(project):
    more = "\n  other: {extends: main, assets: {items_table: null}}\n"
    project.write("pactline.yaml", SOUND + more)
    project.call("plan", "--profile=main")
    [found] = project.call("plan", "--profile=other", exits=10)["diagnostics"]
    assert underlined(found) == "items_table"
    assert "`other`" in found["message"]


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [*a]",
        "a: " + "[" * 5000,
        "a0: &a0 [x, x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
        "name: x\npipeline: {a: {sql: select " + "(" * 5000 + "1" + ")" * 5000 + "}}",
        "name: x\npipeline: {a: {sql: select 1" + "+1" * 100_000 + "}}",
        "name: x\npipeline: {a: {sql: select 1" + " union select 1" * 20_000 + "}}",
        "name: x\n---\nname: y",
        ",",
        "",
        "name: x".encode("utf-16"),
    ],
    ids=range(10),
)
def test_hostile_files_are_refused(project, text):
    project.write("pactline.yaml", text)
    assert project.call("validate", exits=10)["diagnostics"]


def test_a_long_chain_in_reverse_order(project, db):
    db.run("create table t (n bigint); insert into t values (0)")
    steps = {f"s{n}": f"select n + 1 as n from s{n - 1}" for n in range(300, 0, -1)}
    project.steps_over(
        db, {"t": {"columns": {"n": "integer"}}}, steps | {"s0": "select n from t"}, load="s300"
    )
    project.run()
    assert (db.dump("target"), db.tables()) == ("300", ["t", "target"])
