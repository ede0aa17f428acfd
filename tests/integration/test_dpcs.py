"""DPCS files run as docs/reference/dtcs.md says."""

import re

import pytest
from dtcs_files import (
    act,
    computed,
    dump,
    file_sink,
    first_error,
    odcs,
    pointed_at,
    switch_to_written,
    transformation,
    written_rows,
)

INTEGER = {"logicalType": "integer"}
INPUT, OUTPUT = "interface.inputs.items", "interface.outputs.kept"
SMALL, RULE = {"contractRef": "small"}, {"expression": "id > 5"}
SMALL_PORT = {"id": "result", **SMALL}


def step(name):
    ports = {"inputs": [{"id": "l"}], "outputs": [{"id": "result"}]}
    return {"id": name, "type": "dtcs:transform", "contractRef": "keep", **ports}


def gate(criterion, kind=None, at="s"):
    placement = {"placement": {"kind": kind, "stepId": at}} if kind else {}
    return {"id": "door", "criteria": [{"id": "c", **criterion}], **placement}


def flows(*ends):
    return [{"from": a, "to": b, "dataset": "rows"} for a, b in zip(*[iter(ends)] * 2, strict=True)]


@pytest.fixture
def pipeline(project):
    """The ids 1, 2 and 30 go through a step that keeps those above 1."""
    files = {
        "data/item.yaml": odcs("item", id=INTEGER),
        "data/small.yaml": odcs("small", id=INTEGER | {"logicalTypeOptions": {"maximum": 9}}),
        "keep.yaml": transformation({"l": "id"}, "id", [act("filter", predicate="id > 1")]),
    }
    for name, document in files.items():
        project.write(f"contracts/{name}", dump(document))
    project.write("in.csv", "id\n1\n2\n30\n")
    return {
        "dpcsVersion": "1.0.0",
        "id": "example",
        "version": "1.0.0",
        "interface": {
            "inputs": [{"id": "items", "contractRef": "item"}],
            "outputs": [{"id": "kept", "contractRef": "item"}],
        },
        "contractReferences": [
            {"id": re.sub(r".*/|\.yaml", "", name), "location": name} for name in files
        ],
        "steps": [step("s")],
        "dataFlow": flows(INPUT, "steps.s.inputs.l", "steps.s.outputs.result", OUTPUT),
    }


def define(project, pipeline, changes=None, assets=None, **more):
    """`changes` maps paths like `steps/0/id` to new values. None removes a key."""
    for path, value in (changes or {}).items():
        *parents, last = [int(key) if key.isdigit() else key for key in path.split("/")]
        owner = pipeline
        for key in parents:
            owner = owner[key]
        owner[last] = value
        if value is None:
            del owner[last]
    project.write("contracts/pipelines/p.yaml", dump(pipeline))
    assets = {"items": {"path": "in.csv"}, "kept": file_sink("kept")} | (assets or {})
    project.define(pipeline="contracts/pipelines/p.yaml", assets=assets, **more)


def kept(project):
    return sorted(int(row["id"]) for row in written_rows(project.folder / "out/kept.jsonl"))


def test_nodes_are_named_by_their_ids(project, pipeline):
    ends = [INPUT, "steps.a.b.inputs.l", "steps.a.b.outputs.result", "steps.items.inputs.l"]
    wiring = flows(*ends, "steps.items.outputs.result", OUTPUT)
    define(project, pipeline, {"steps": [step("items"), step("a.b")], "dataFlow": wiring})
    answer = project.run()
    assert re.fullmatch(r"a_b items items_?2 kept", " ".join(sorted(answer["nodes"])))
    assert (kept(project), answer["diagnostics"]) == ([2, 30], [])


@pytest.mark.parametrize(
    "keys", [{"etlantic:binding": "kept"}, {"etlantic:binding": "other", "pactline:asset": "kept"}]
)
def test_a_port_names_its_asset(project, pipeline, keys):
    port = {"id": "sink", "contractRef": "item", **keys}
    changes = {"interface/outputs/0": port, "dataFlow/1/to": "interface.outputs.sink"}
    define(project, pipeline, changes)
    project.run()
    assert kept(project) == [2, 30]


@pytest.mark.parametrize(
    "holder",
    ["interface/inputs/0", "interface/outputs/0", "dataFlow/0", "dataFlow/1"]
    + ["steps/0/inputs/0", "steps/0/outputs/0"],
)
def test_a_contract_holds_wherever_it_is_named(project, pipeline, holder):
    define(project, pipeline, {f"{holder}/contractRef": "small"})
    answer = project.run(exits=17)
    assert answer.broken_rules() == {"id.le": 1}
    assert any("_checked" in name for name in answer["nodes"]) != holder.startswith("interface")
    project.run("id\n1\n2\n")
    assert kept(project) == [2]


def test_a_contract_on_a_port_that_no_flow_reads_is_not_lost(project, pipeline):
    changes = {"steps/0/outputs/0/contractRef": "small", "dataFlow/1/from": INPUT}
    define(project, pipeline, changes)
    assert project.run(exits=17).broken_rules() == {"id.le": 1}


def test_a_ports_id_may_differ_in_case(project, pipeline):
    define(project, pipeline, {"steps/0/outputs/0": SMALL_PORT | {"id": "RESULT"}})
    assert project.run(exits=17).broken_rules() == {"id.le": 1}


def test_a_node_can_reject_rows(project, pipeline):
    port = {"id": "items", "contractRef": "small", "pactline:node": {"on_invalid": "reject"}}
    define(project, pipeline, {"interface/inputs/0": port})
    assert (project.run()["nodes"]["items"]["invalid"], kept(project)) == (1, [2])


def test_the_projects_entries_for_the_same_files_are_used(project, pipeline):
    own = {"dtcs": "contracts/keep.yaml", "sql": "select id + 1 as id from l"}
    contracts = {"Mine": "contracts/data/item.yaml"}
    define(project, pipeline, contracts=contracts, transformations={"Own": own})
    project.run()
    assert kept(project) == [2, 3, 31]
    assert "Mine" in project.run("id\nx\n", exits=17).messages()


def test_a_location_starts_at_the_files_own_folder(project, pipeline):
    nearer = transformation({"l": "id"}, "id", [act("filter", predicate="id == 1")])
    project.write("contracts/pipelines/keep.yaml", dump(nearer))
    define(project, pipeline)
    project.run()
    assert kept(project) == [1]


@pytest.mark.parametrize(
    ("criterion", "is_met"),
    [
        ({"contractRef": "item"}, True),
        ({"contractRef": "small"}, False),
        ({"contractRef": "gone"}, False),
        ({"expression": "rows > 5"}, False),
        ({"contractRef": "item", "expression": "rows > 5"}, False),
    ],
)
def test_quality_gate(project, pipeline, criterion, is_met):
    gates = {"qualityGates": [{"id": "door", "criteria": [{"id": "c", **criterion}]}]}
    define(project, pipeline, gates)
    answer = project.run(exits=0 if is_met else 12)
    if not is_met:
        [name] = re.findall(r"^PMPLAN107 the rule `(.*?door)`", answer.messages())
        define(project, pipeline, settings={"waive": [name]})
        project.run()
    assert kept(project) == [2, 30]


def unenforced(project):
    return re.findall(r"PMPLAN107 the rule `(.*?)`", project.call("plan", exits=12).messages())


def add_unrelated_flow(project, pipeline, gates):
    """An input under the contract `small` comes first, and goes straight to an output."""
    pipeline["interface"]["inputs"].insert(0, {"id": "few", **SMALL})
    pipeline["interface"]["outputs"].insert(0, {"id": "copy"})
    pipeline["dataFlow"] += flows("interface.inputs.few", "interface.outputs.copy")
    project.write("few.csv", "id\n1\n")
    assets = {"few": {"path": "few.csv"}, "copy": file_sink("copy")}
    define(project, pipeline, {"qualityGates": gates}, assets)


@pytest.mark.parametrize("words", [[], ["--select", "kept"]], ids=["all", "selected"])
@pytest.mark.parametrize(
    ("written", "exits"),
    [(gate(SMALL, kind), 17) for kind in ("beforeStep", "afterStep")]
    + [(gate(RULE, kind), 12) for kind in ("beforeStep", "afterStep", None)],
)
def test_a_gate_guards_the_rows_where_it_stands(project, pipeline, written, exits, words):
    add_unrelated_flow(project, pipeline, [written])
    project.call("run", *words, exits=exits)
    switch_to_written(project)
    project.call("run", *words, exits=exits)
    assert not (project.folder / "out/kept.jsonl").exists()


@pytest.mark.parametrize(("kind", "exits"), [("beforeStep", 17), ("afterStep", 0)])
def test_a_gate_sees_one_side_of_its_step(project, pipeline, kind, exits):
    low = transformation({"l": "id"}, "id", [act("filter", predicate="id < 9")])
    project.write("contracts/keep.yaml", dump(low))
    define(project, pipeline, {"qualityGates": [gate(SMALL, kind)]})
    project.run(exits=exits)


def test_a_gate_at_a_step_does_not_stop_other_nodes(project, pipeline):
    add_unrelated_flow(project, pipeline, [gate(RULE, "afterStep")])
    project.call("run", "--select", "copy")


@pytest.mark.parametrize("criteria", [[SMALL, RULE], [RULE, SMALL]])
def test_a_waived_gate_still_checks_its_contracts(project, pipeline, criteria):
    define(project, pipeline, {"qualityGates": [gate({}, "afterStep") | {"criteria": criteria}]})
    define(project, pipeline, settings={"waive": unenforced(project)})
    assert project.run(exits=17).broken_rules() == {"id.le": 1}


@pytest.mark.parametrize("kind", [None, "afterStep"])
def test_a_gates_waiver_survives_being_written(project, pipeline, kind):
    define(project, pipeline, {"qualityGates": [gate(RULE, kind)]})
    define(project, pipeline, settings={"waive": unenforced(project)})
    switch_to_written(project)
    assert project.run()["diagnostics"] == []


def test_a_gate_takes_no_column_away(project, pipeline):
    wider = transformation({"l": "id"}, "id n", [act("with_fields", assignments=computed(n="7"))])
    project.write("contracts/keep.yaml", dump(wider))
    gates = [gate(SMALL, "afterStep")]
    define(project, pipeline, {"interface/outputs/0/contractRef": None, "qualityGates": gates})
    [name] = re.findall(r"^PMPLAN107 the rule `(.*?)`", project.run(exits=12).messages())
    define(project, pipeline, settings={"waive": [name]})
    project.run("id\n1\n")
    assert written_rows(project.folder / "out/kept.jsonl") == [{"id": "1", "n": "7"}]


@pytest.mark.parametrize("key", ["controlFlow", "execution", "scheduling", "failureSemantics"])
def test_what_is_not_acted_on_gives_a_warning(project, pipeline, key):
    define(project, pipeline, {key: [{"id": "x"}]})
    [warning] = project.run()["diagnostics"]
    assert (warning["severity"], pointed_at(project, warning)) == ("warning", f"{key}:")


@pytest.mark.parametrize(
    ("changes", "code", "text"),
    [
        ({"dpcsVersion": None}, "PMCFG105", "id"),
        ({"steps/0/type": "python"}, "PMCFG109", "s"),
        ({"steps/0/contractRef": "kepe"}, "PMPIPE101", "kepe"),
        ({"steps/0/pactline:node": {"on_invalld": "reject"}}, "PMCFG102", "on_invalld"),
        ({"steps/0/pactline:node": {"parameters": {"n": 1}}}, "PMPIPE104", ""),
        ({"steps/0/inputs/0": {"id": "ll", "contractRef": "small"}}, "PMPIPE101", "ll"),
        ({"steps/0/outputs/0/contractref": "small"}, "PMCFG102", "contractref"),
        ({"steps/0/outputs": None, "steps/0/outptus": [SMALL_PORT]}, "PMCFG102", "outptus"),
        ({"qualitygates": [gate(RULE)]}, "PMCFG102", "qualitygates"),
        ({"qualityGates": [{"id": "door", "critera": [RULE]}]}, "PMCFG102", "critera"),
        (
            {"qualityGates": [gate(SMALL | {"expresion": "id > 5"}, "afterStep")]},
            "PMCFG102",
            "expresion",
        ),
        ({"qualityGates": [gate(SMALL, "afterStep", "gone")]}, "PMPIPE101", "gone"),
        ({"qualityGates": [gate(SMALL, "beforStep")]}, "PMCFG105", "beforStep"),
        ({"steps": [step("s"), step("s")]}, "PMCFG103", "s"),
        ({"interface/inputs/0/contractRef": None}, "PMCFG104", "id"),
        ({"contractReferences/0/location": "gone.yaml"}, "PMCFG201", "gone.yaml"),
        ({"dataFlow/0/from": "interface.inputs.item"}, "PMPIPE101", "interface.inputs.item"),
        ({"dataFlow/1/to": "steps.s.inputs.l"}, "PMCFG103", "from"),
        ({"dataFlow/0": None}, "PMPIPE102", "s"),
        ({"dataFlow/1": None}, "PMPIPE102", "kept"),
        ({"dataFlow/0/from": "steps.s.outputs.result"}, "PMPIPE103", ""),
    ],
)
def test_mistake(project, pipeline, changes, code, text):
    define(project, pipeline, changes)
    error = first_error(project.call("validate", exits=16 if code == "PMCFG201" else 10))
    assert (error["code"], error["file"]) == (code, "contracts/pipelines/p.yaml")
    assert pointed_at(project, error).startswith(text)


def test_a_pipeline_that_was_read_can_be_written_again(project, pipeline):
    gates = [{"id": "door", "criteria": [{"id": "c", "contractRef": "small"}]}]
    define(project, pipeline, {"dataFlow/1/contractRef": "small", "qualityGates": gates})
    switch_to_written(project)
    assert project.run(exits=17).broken_rules() == {"id.le": 1}
    project.run("id\n1\n2\n")
    assert kept(project) == [2]


def test_a_gate_that_cannot_be_enforced_is_not_lost_in_writing(project, pipeline):
    gates = [{"id": "door", "criteria": [{"id": "c", "expression": "rows > 5"}]}]
    define(project, pipeline, {"qualityGates": gates})
    switch_to_written(project)
    assert "door" in project.run(exits=12).messages()
