"""SARIF, `explain CODE`, `generate schema` and completion."""

import json
import re
import subprocess
from urllib.parse import unquote

import pytest
from projects import ROOT

CODES = re.findall(r'"(PM[A-Z]+\d+)"', (ROOT / "include/pactline/core/codes.hpp").read_text())
MANUAL = (ROOT / "docs/reference/diagnostics.md").read_text()

PROJECT = """\
name: test
default_profile: local
contracts:
  Item: {columns: {id: integer, größe: string}}
pipeline:
  items: {extract: in, contract: Item}
  it is $(touch ran): {sql: "select größe, id from items"}
  totals: {sql_file: sql/my totals.sql}
tests:
  counts: {node: totals, given: {items: [{id: 1, größe: a}]}, expect: [{n: 1}]}
profiles:
  local: {assets: {in: {path: in.csv}}}
  live: {extends: local}
"""


@pytest.fixture
def shop(project):
    project.write("my shop/pactline.yaml", PROJECT)
    project.write("my shop/sql/my totals.sql", "select count(*) as n from items")
    return project


def sarif(project, exits, folder="my shop"):
    out, errors = project.human("validate", "--format", "sarif", "-C", folder, exits=exits)
    document = json.loads(out)
    assert (document["version"], errors) == ("2.1.0", "")
    [run] = document["runs"]
    return run


def marked(project, result):
    """The file, and the text of the region."""
    place = result["locations"][0]["physicalLocation"]
    uri, region = place["artifactLocation"]["uri"], place["region"]
    line = (project.folder / unquote(uri)).read_text().split("\n")[region["startLine"] - 1]
    return uri, line[region["startColumn"] - 1 : region["endColumn"] - 1]


def test_sarif_of_a_valid_project_has_no_results(shop):
    assert sarif(shop, 0)["results"] == []


def test_sarif_marks_each_mistake_from_the_current_folder(shop):
    shop.write("my shop/pactline.yaml", PROJECT.replace("größe, id", "größe, idd"))
    shop.write("my shop/sql/my totals.sql", "select 1 as n,\r\n  '😀', gone from items")
    run = sarif(shop, 10)
    assert run["columnKind"] == "unicodeCodePoints"
    assert sorted(marked(shop, result) for result in run["results"]) == [
        ("my%20shop/pactline.yaml", "idd"),
        ("my%20shop/sql/my%20totals.sql", "gone"),
    ]
    [rule] = run["tool"]["driver"]["rules"]
    assert f"### PMSQL102: {rule['shortDescription']['text']}\n" in MANUAL
    diagnostics = shop.call("validate", "-C", "my shop", exits=10)["diagnostics"]
    for result, diagnostic in zip(run["results"], diagnostics, strict=True):
        assert (result["ruleId"], result["ruleIndex"], result["level"]) == ("PMSQL102", 0, "error")
        assert diagnostic["message"] in result["message"]["text"]
        assert diagnostic["hint"] in result["message"]["text"]


def test_sarif_keeps_warnings(shop):
    shop.write(
        "my shop/pactline.yaml",
        PROJECT.replace('id from items"', 'id, 1 as more from items", contract: Item'),
    )
    [result] = sarif(shop, 0)["results"]
    assert (result["ruleId"], result["level"]) == ("PMTYPE105", "warning")


@pytest.mark.parametrize("content", [None, b"name: [", b"name: \xff", b""])
def test_sarif_of_a_project_that_cannot_be_read(project, content):
    project.write(f"a/{'other' if content is None else 'pactline'}.yaml", content or b"")
    [result, *_] = sarif(project, None, "a")["results"]
    assert project.exit_code in (10, 16)
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a/pactline.yaml"
    )


def test_only_validate_prints_sarif(shop):
    shop.human("plan", "-C", "my shop", "--format", "sarif", exits=2)


def test_every_code_is_explained_without_a_project(project):
    sections = re.findall(r"^### (PM\w+): (.*)\n\n((?:(?!#).*\n)+)", MANUAL, re.M)
    assert sorted(code for code, *_ in sections) == sorted(CODES)
    for code, title, text in sections:
        answer = project.call("explain", code)
        assert (answer["code"], answer["title"]) == (code, title)
        assert answer["text"].split()[:2] == text.split()[:2]
        assert "\n#" not in answer["text"]
        assert len(answer["text"]) > len(text) / 2


def test_explain_for_a_reader(project):
    out, errors = project.human("explain", "PMCFG102")
    assert out.startswith("PMCFG102: An unknown key\n")
    assert "misspelt" in out
    assert "PMCFG103" not in out + errors
    assert "PMCFG999" in project.call("explain", "PMCFG999", exits=2).messages()


def test_the_schema_is_the_published_one_and_needs_no_project(project):
    project.write("editor/schema.json", "is replaced")
    answer = project.call("generate", "schema", "-o", "editor/schema.json")
    assert answer["files"] == ["editor/schema.json"]
    published = (ROOT / "schema/pactline.schema.json").read_bytes()
    assert (project.folder / "editor/schema.json").read_bytes() == published


TAB = """
source <(pactline completion bash)
COMP_WORDS=(pactline "$@") COMP_CWORD=$#
COMP_LINE="${COMP_WORDS[*]}" COMP_POINT=${#COMP_LINE}
[[ $(complete -p pactline) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}"
for word in "${COMPREPLY[@]}"; do eval "printf '%s\\n' $word"; done
"""


def completed(project, *words, folder="my shop"):
    """The words that a tab offers, as bash would read them on the command line."""
    command = ["bash", "--norc", "-c", TAB, "bash", *words]
    options = {"cwd": project.folder / folder, "env": project.environment, "timeout": 60}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.stderr == ""
    return sorted(done.stdout.splitlines())


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("d", ["diff", "doctor"]),
        ("--v", ["--version"]),
        ("run --d", ["--dry-run"]),
        ("plan --d", []),
        ("run --profile ", ["live", "local"]),
        ("run --profile = li", ["live"]),  # Bash splits `--profile=li` so.
        ("run --select t", ["totals"]),
        ("run --select items t", ["totals"]),
        ("run -s +t", ["+totals"]),
        ("show it", ["it is $(touch ran)", "items"]),
        ("show --profile local t", ["totals"]),
        ("explain t", ["totals"]),
        ("test ", ["counts"]),
        ("generate ", ["contracts", "docs", "lineage", "schema"]),
        ("generate docs -o ", []),
        ("completion ", ["bash", "fish", "zsh"]),
        ("validate --format ", ["human", "json", "sarif"]),
        ("run --format ", ["human", "json"]),
    ],
)
def test_completion(shop, line, offered):
    assert completed(shop, *line.split(" ")) == offered
    assert not (shop.folder / "my shop/ran").exists()


def test_completion_offers_every_documented_command(shop):
    table = (ROOT / "docs/reference/cli.md").read_text().split("| Option |")[0]
    assert completed(shop, "") == sorted(set(re.findall(r"^\| `(\w+)", table, re.M)))


@pytest.mark.parametrize("typed", ["../elsewhere", r"../my\ shop", "'../my shop'"])
def test_completion_follows_the_projects_folder(shop, typed):
    shop.write("elsewhere/pactline.yaml", PROJECT)
    shop.write("elsewhere/sql/my totals.sql", "select 1 as n")
    shop.write("here/notes.txt", "")
    assert completed(shop, "show", "-C", typed, "t", folder="here") == ["totals"]


def test_completion_is_quiet_about_a_broken_project(shop):
    shop.write("my shop/pactline.yaml", "name: [")
    assert completed(shop, "show", "") == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_script_in_json(project, shell):
    assert project.call("completion", shell)["script"] == project.human("completion", shell)[0]
