"""ODCS foreign keys."""

import pytest
from odcs_files import REJECT, checks, document, schema, typed
from projects import sink, table

FAMILY = (
    "create table parents (pk bigint, word text); insert into parents values (1, 'a'), (2, 'b');"
    "create table children (id bigint, parent bigint, word text);"
    "insert into children values (1, 1, 'a'), (2, null, 'z'), (3, 9, 'a'), (4, 1, 'b')"
)
KEY = typed("integer", primaryKey=True, physicalName="pk", id="key_id")
PARENT = schema("parents", {"key": KEY, "word": typed("string")}, id="parents_id")
PARENTS = {"extract": "parents", "contract": "Parent"}
CHILDREN = {"extract": "children", "contract": "Child"}
OUT = {"load": "out", "from": "children"}
RULE = "parent.references"


def child(to="parents.key", **more):
    parent = typed("integer", relationships=[{"to": to}] if to else [])
    columns = {"id": typed("integer", primaryKey=True), "parent": parent, "word": typed("string")}
    return schema("children", columns, **more)


def define(project, db, nodes, children=None, contracts=None, assets=None, **more):
    project.write("parent.odcs.yaml", document(PARENT))
    project.write("child.odcs.yaml", document(children or child()))
    project.write("plain.odcs.yaml", document(child(None)))
    files = {name: f"{name.lower()}.odcs.yaml" for name in ["Parent", "Child", "Plain"]}
    tables = {name: table(name) for name in ["parents", "children"]}
    project.define(
        contracts=files | (contracts or {}),
        pipeline=nodes if "out" in nodes else nodes | {"out": OUT},
        assets=tables | {"out": sink("target", mode="merge")} | (assets or {}),
        resources={"db": db},
        **more,
    )


def published(db):
    return db.column("select id from target order by 1")


def assert_one_orphan(project, db, rule=RULE):
    assert project.run(exits=17).broken_rules() == {rule: 1}
    assert db.tables() == ["children", "parents"]


@pytest.mark.parametrize(
    "to",
    [
        "parents.key",
        "parents.pk",
        "parent.odcs.yaml#parents.key",
        "parent.odcs.yaml#/schema/parents_id/properties/key_id",
        "schema/parents_id/properties/key_id",
    ],
)
def test_each_way_to_name_the_target(project, sqlite, to):
    sqlite.run(FAMILY)
    define(project, sqlite, {"parents": PARENTS, "children": CHILDREN}, child(to))
    assert_one_orphan(project, sqlite)


@pytest.mark.parametrize("parents", [table("parents"), {"path": "in.csv"}], ids=["table", "file"])
def test_parents_may_be_declared_after_their_children(project, db, parents):
    db.run(FAMILY)
    project.write("in.csv", "pk,word\n1,a\n9,a\n9,twice\n")
    nodes = {
        "out": {"load": "out", "from": "later"},
        "later": {"sql": "select id from children where id > 1"},
        "children": CHILDREN | REJECT,
        "raw": PARENTS | REJECT,
    }
    define(project, db, nodes, assets={"parents": parents})
    assert project.run()["nodes"]["children"]["invalid"] == 1
    assert published(db) == ["2", "4"]


def test_a_key_of_several_columns(project, db):
    db.run(FAMILY)
    key = {"from": ["children.word", "children.parent"], "to": ["parents.word", "parents.key"]}
    nodes = {"children": CHILDREN | REJECT, "parents": PARENTS}
    define(project, db, nodes, child(None, relationships=[{"type": "foreignKey", **key}]))
    project.run()
    assert published(db) == ["1", "2"]


@pytest.mark.parametrize(
    "nodes",
    [
        {"out": OUT | {"contract": "Child"}},
        {"step": {"sql": "select * from children", "contract": "Child"}},
    ],
    ids=["load", "step"],
)
def test_a_later_node_may_have_the_foreign_key(project, db, nodes):
    db.run(FAMILY)
    plain = CHILDREN | {"contract": "Plain"}
    out = {"out": {"load": "out", "from": "step"}}
    define(project, db, {"children": plain} | out | nodes | {"parents": PARENTS})
    assert_one_orphan(project, db)


def test_the_parents_may_be_a_load_s(project, sqlite):
    sqlite.run(FAMILY)
    nodes = {
        "children": CHILDREN,
        "raw": {"extract": "parents", "contract": "Loose"},
        "copy": {"load": "copy", "from": "raw", "contract": "Parent"},
    }
    loose = {"Loose": {"columns": {"pk": "integer", "word": "string"}}}
    define(project, sqlite, nodes, contracts=loose, assets={"copy": sink("copy")})
    assert_one_orphan(project, sqlite)


def test_the_parents_may_have_a_contract_of_the_project_file(project, sqlite):
    sqlite.run(FAMILY)
    nodes = {"children": CHILDREN, "parents": {"extract": "parents", "contract": "Mothers"}}
    mothers = {"Mothers": {"columns": {"pk": "integer"}}}
    define(project, sqlite, nodes, child("mothers.pk"), mothers)
    assert_one_orphan(project, sqlite)


def test_a_table_may_refer_to_itself(project, db):
    db.run(FAMILY)
    define(project, db, {"children": CHILDREN}, child("children.id"))
    assert_one_orphan(project, db)


def test_of_two_tables_that_refer_to_each_other_one_needs_a_waiver(project, sqlite):
    define(project, sqlite, {"children": CHILDREN, "parents": PARENTS})
    key = KEY | {"relationships": [{"to": "children.id"}]}
    project.write("parent.odcs.yaml", document(schema("parents", {"key": key})))
    assert [d["code"] for d in project.call("plan", exits=12)["diagnostics"]] == ["PMPLAN107"]


def test_a_node_s_own_references_choose_the_parents(project, sqlite):
    sqlite.run(FAMILY)
    references = [{"columns": ["parent"], "to": "shifted"}]
    nodes = {
        "children": CHILDREN | REJECT | {"references": references},
        "parents": PARENTS,
        "shifted": {"sql": "select pk + 8 as pk, word from parents", "contract": "Parent"},
    }
    define(project, sqlite, nodes)
    project.run()
    assert published(sqlite) == ["2", "3"]


def test_selecting_the_children_checks_their_parents(project, sqlite):
    sqlite.run(FAMILY)
    define(project, sqlite, {"children": CHILDREN, "parents": PARENTS})
    assert project.call("run", "--select", "out", exits=17).broken_rules() == {RULE: 1}
    assert project.call("show", "children", exits=17).broken_rules() == {RULE: 1}
    assert sqlite.tables() == ["children", "parents"]


def test_children_may_follow_a_cursor(project, sqlite):
    sqlite.run(FAMILY)
    assets = {"children": table("children", cursor="id")}
    define(project, sqlite, {"children": CHILDREN, "parents": PARENTS}, assets=assets)
    assert_one_orphan(project, sqlite)


DERIVED = {"sql": "select id as pk, word from children", "contract": "Parent"}
COPIED = {"parents": PARENTS, "copy": {"load": "copy", "from": "parents"}}
CURSOR = {"parents": table("parents", cursor="pk"), "copy": sink("copy", mode="merge")}


@pytest.mark.parametrize(
    ("nodes", "more", "words"),
    [
        ({}, {}, "no node"),
        ({"parents": PARENTS, "others": PARENTS}, {}, "others"),
        ({"parents": DERIVED}, {}, "after"),
        (COPIED, {"assets": CURSOR}, "cursor"),
        ({"parents": PARENTS}, {"children": child("parents.nope")}, "nope"),
        ({"parents": PARENTS}, {"children": child("parents.word")}, "string"),
    ],
    ids=["none", "several", "later", "cursor", "no_column", "other_type"],
)
def test_a_foreign_key_that_cannot_be_enforced(project, sqlite, nodes, more, words):
    sqlite.run(FAMILY)
    nodes = {"children": CHILDREN} | nodes
    define(project, sqlite, nodes, **more)
    messages = project.run(exits=12).messages()
    assert f"PMPLAN107 the rule `Child.{RULE}`" in messages
    assert words in messages
    assert sqlite.tables() == ["children", "parents"]
    define(project, sqlite, nodes, **more, settings={"waive": [f"Child.{RULE}"]})
    assert checks(project)["children", RULE] == "waived"
    project.run()
    assert published(sqlite) == ["1", "2", "3", "4"]


@pytest.mark.parametrize(("exists", "exits"), [(True, 12), (False, 17)])
def test_a_namesake_stands_in_only_for_a_file_that_is_not_there(project, sqlite, exists, exits):
    sqlite.run(FAMILY)
    if exists:
        project.write("crm/parent.odcs.yaml", document(PARENT))
    children = child("crm/parent.odcs.yaml#/schema/parents_id/properties/key_id")
    define(project, sqlite, {"parents": PARENTS, "children": CHILDREN}, children)
    assert RULE in str(project.run(exits=exits))


def test_a_foreign_key_to_nothing_is_not_dropped(project, sqlite):
    children = schema("children", {"parent": typed("integer", relationships=[{"to": []}])})
    define(project, sqlite, {"children": CHILDREN}, children)
    project.call("plan", exits=None)
    assert project.exit_code in {10, 12}


def test_a_unit_test_checks_a_foreign_key_only_if_it_violates_it(project, sqlite):
    orphan = {"children": [{"id": 1, "parent": 9}]}
    tests = {
        "ignores": {"node": "step", "given": orphan, "expect": [{"id": 1}]},
        "breaks": {"node": "step", "given": orphan | {"parents": [{"pk": 1}]}, "violates": RULE},
        "keeps": {"node": "step", "given": orphan | {"parents": [{"pk": 9}]}, "violates": RULE},
    }
    step = {"sql": "select * from children", "contract": "Child"}
    nodes = {"children": CHILDREN | {"contract": "Plain"}, "parents": PARENTS, "step": step}
    define(project, sqlite, nodes, tests=tests)
    passed = {
        result["test"]: result["passed"] for result in project.call("test", exits=17)["tests"]
    }
    assert passed == {"ignores": True, "breaks": True, "keeps": False}


def test_a_foreign_key_survives_being_written(project, sqlite):
    sqlite.run(FAMILY)
    nodes = {"children": CHILDREN, "parents": PARENTS}
    define(project, sqlite, nodes)
    project.call("generate", "contracts", "-o", "written")
    files = {name: f"written/data/{name.lower()}.odcs.yaml" for name in ["Parent", "Child"]}
    define(project, sqlite, nodes, contracts=files)
    assert_one_orphan(project, sqlite)
