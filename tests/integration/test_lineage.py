"""`generate lineage` names exactly the columns that each column and each node's rows come from."""

import html
import json
import re

import pytest
from projects import Project, nullable, sink, table

CONTRACTS = {
    "l": nullable(id="integer", name="string", amount="decimal(6,2)"),
    "r": nullable(id="integer", tag="string"),
}

# The query, the sources of its column `x`, and its influences. No link means `identity`.
# fmt: off
QUERIES = {
    "copy": ("select name as x from l", "l.name", ""),
    "constant": ("select 1 as x from l", "", ""),
    "computed": ("select id * amount as x from l", "l.id:transformation l.amount:transformation", ""),
    "cast": ("select id::text as x from l", "l.id:transformation", ""),
    "case": ("select case when id > 1 then upper(name) end as x from l", "l.id:conditional l.name:transformation", ""),
    "where": ("select name as x from l where amount > 0", "l.name", "l.amount:filter"),
    "top": ("select name as x from l order by amount limit 2", "l.name", "l.amount:sort"),
    "joined": ("select tag as x from l left join r on l.id = r.id", "r.tag", "l.id:join r.id:join"),
    "using_left": ("select id as x from l left join r using (id)", "l.id", "l.id:join r.id:join"),
    "using_full": ("select id as x from l full join r using (id)", "l.id:transformation r.id:transformation", "l.id:join r.id:join"),
    "self_join": ("select b.name as x from l a join l b on a.id = b.amount", "l.name", "l.id:join l.amount:join"),
    "grouped": ("select sum(amount + 1) as x from l group by id having max(name) > 'a'", "l.amount:aggregation", "l.id:group_by l.name:filter"),
    "count_rows": ("select count(*) as x from l", "", ""),
    "filtered": ("select sum(amount) filter (where id > 1) as x from l", "l.amount:aggregation l.id:conditional", ""),
    "distinct": ("select distinct name as x from l", "l.name", "l.name:group_by"),
    "window": ("select sum(amount) over (partition by name order by id) as x from l", "l.amount:aggregation l.name:window l.id:window", ""),
    "ranked": ("select name as x from (select *, rank() over (order by id) as n from l) a where n = 1", "l.name", "l.id:filter"),
    "cte": ("with a as (select id + 1 as n, name from l where amount > 0) select n as x from a", "l.id:transformation", "l.amount:filter"),
    "cte_twice": ("with a as (select id, name from l) select q.name as x from a p join a q on p.id = q.id", "l.name", "l.id:join"),
    "cte_unused": ("with a as (select id from r where tag = 'x') select id as x from l", "l.id", ""),
    "union": ("select name as x from l union all select upper(tag) from r where id > 1", "l.name r.tag:transformation", "r.id:filter"),
    "scalar": ("select (select max(tag) from r where r.id = l.id) as x from l", "r.tag:aggregation r.id:filter l.id:filter", ""),
    "exists": ("select name as x from l where exists (select tag from r where r.id = l.id)", "l.name", "l.id:filter r.id:filter"),
    "among": ("select id as x from l where name in (select tag from r)", "l.id", "l.name:filter r.tag:filter"),
    "lateral": ("select x from l, lateral (select l.name || tag as x from r) b", "l.name:transformation r.tag:transformation", ""),
    "recursion": (
        "with recursive a (x, y, z, n) as (select l.id, r.id, length(name), 0 from l, r"
        " union all select y, z, x, n + 1 from a where n < 3) select x from a",
        "l.id r.id l.name:transformation", ""),
    "of_a_step": ("select x from t_computed", "t_computed.x", ""),
}
# fmt: on


def lineage(project, *words):
    project.call("generate", "lineage", "-o", "lineage.json", *words)
    nodes = json.loads((project.folder / "lineage.json").read_text())["nodes"]
    return {node["name"]: node for node in nodes}


def links(sources):
    return {f"{s['node']}.{s['column']}:{s['link']}".removesuffix(":identity") for s in sources}


def columns(node):
    return {column["name"]: links(column["sources"]) for column in node["columns"]}


def define(project, pipeline, contracts=CONTRACTS, **more):
    extracts = {name: {"extract": name, "contract": name} for name in CONTRACTS}
    project.define(
        contracts=contracts,
        pipeline=extracts | pipeline,
        assets={"l": table("l"), "r": table("r"), "out": sink("out"), "bad": table("bad")},
        resources={"db": {"url": "sqlite:///shop.db"}},
        **more,
    )


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lineage"))
    define(project, {f"t_{name}": {"sql": sql} for name, (sql, *_) in QUERIES.items()})
    return lineage(project)


@pytest.mark.parametrize("name", QUERIES)
def test_query(traced, name):
    _, sources, influences = QUERIES[name]
    node = traced[f"t_{name}"]
    assert columns(node) == {"x": set(sources.split())}
    assert links(node["influences"]) == set(influences.split())


@pytest.fixture
def shop(project):
    invalid = {"on_invalid": "quarantine", "quarantine": "bad"}
    key = {"columns": ["id"], "to": "r", "to_columns": ["id"]}
    define(
        project,
        {
            "l": {"extract": "l", "contract": "l", "references": [key], **invalid},
            "split": {"step": "Split", "inputs": {"rows": "l"}},
            "raw": {"step": "Raw"},
            "out": {"load": "out", "from": "split.all", "contract": "Narrow"},
        },
        contracts=CONTRACTS | {"Narrow": nullable(name="string", id="integer")},
        transformations={
            "Split": {
                "inputs": {"rows": "Narrow"},
                "outputs": {"tagged": "r", "all": "Narrow"},
                "sql": {
                    "tagged": "select name as tag, id from rows",
                    "all": "select * from rows where id > 1",
                },
            },
            "Raw": {
                "inputs": {"r": "r"},
                "outputs": {"result": "r"},
                "raw_sql": {"sqlite": "select * from r"},
            },
        },
        settings={"allow_raw_sql": True},
    )
    return project


def test_each_output_load_and_quarantine_is_a_node(shop):
    nodes = lineage(shop)
    assert {
        n: (v["kind"], v.get("asset"), v["inputs"], v["parents"]) for n, v in nodes.items()
    } == {
        "r": ("extract", "r", [], []),
        "l": ("extract", "l", [], ["r"]),
        "split.tagged": ("step", None, ["l"], []),
        "split.all": ("step", None, ["l"], []),
        "raw": ("step", None, ["r"], []),
        "out": ("load", "out", ["split.all"], []),
        "l.quarantine": ("quarantine", "bad", ["l"], []),
    }
    assert columns(nodes["split.tagged"]) == {"id": {"l.id"}, "tag": {"l.name"}}
    assert links(nodes["split.tagged"]["influences"]) == set()
    assert links(nodes["split.all"]["influences"]) == {"l.id:filter"}
    assert columns(nodes["out"]) == {"name": {"split.all.name"}, "id": {"split.all.id"}}
    assert columns(nodes["raw"]) == {"id": set(), "tag": set()}
    assert links(nodes["raw"]["influences"]) == {"r.id:raw_sql", "r.tag:raw_sql"}
    assert columns(nodes["l.quarantine"])["amount"] == {"l.amount:transformation"}
    assert [c["type"] for c in nodes["l"]["columns"]] == ["integer", "string", "decimal(6,2)"]
    assert {c["type"] for c in nodes["l.quarantine"]["columns"]} == {"string"}


def test_a_load_with_a_contract_takes_columns_by_name(project):
    narrow = {"Narrow": nullable(amount="decimal(6,2)", id="integer")}
    define(project, {"out": {"load": "out", "from": "l", "contract": "Narrow"}}, CONTRACTS | narrow)
    nodes = lineage(project)
    assert sorted(nodes) == ["l", "out", "r"]
    assert columns(nodes["out"]) == {"amount": {"l.amount"}, "id": {"l.id"}}


def diagram(project, extension, *words):
    project.call("generate", "lineage", "-o", f"lineage.{extension}", *words)
    return (project.folder / f"lineage.{extension}").read_text()


@pytest.mark.parametrize("extension", ["json", "mmd", "dot"])
def test_the_profile_changes_nothing(shop, extension):
    before = diagram(shop, extension, "--columns")
    path = shop.folder / "pactline.yaml"
    other = "  other: {extends: main, sql_pushdown: disabled, resources: {db: {url: '${UNSET}'}}}\n"
    path.write_text(path.read_text() + other)
    assert diagram(shop, extension, "--columns", "--profile", "other") == before
    assert diagram(shop, extension, "--columns") == before


def test_extensions(shop):
    assert diagram(shop, "mermaid") == diagram(shop, "mmd")
    assert diagram(shop, "gv") == diagram(shop, "dot")
    shop.call("generate", "lineage", "-o", "lineage.png", exits=2)
    assert not (shop.folder / "lineage.png").exists()


def mermaid_labels(text):
    found = re.findall(r'^ *(?:subgraph )?(\w+)[(\[]+"([^"]*)"[)\]]+$', text, re.M)
    assert not any(set(label) & set("<>`&%\\") for _, label in found)
    return {key: re.sub(r"#(\d+);", lambda m: chr(int(m[1])), label) for key, label in found}


def mermaid_edges(text):
    labels = mermaid_labels(text)
    found = re.findall(r"^ *(\w+) (-->|-\. .* \.->) (\w+)$", text, re.M)
    return {f"{labels[start]} {arrow} {labels[end]}" for start, arrow, end in found}


def test_direct_links_are_solid_and_the_rest_dashed(project):
    sql = "select case when id > 1 then name end as x from l where amount > 0"
    define(project, {"s": {"sql": sql}})
    assert mermaid_edges(diagram(project, "mmd")) == {"l --> s"}
    assert mermaid_edges(diagram(project, "mmd", "--columns")) == {
        "name --> x",
        "id -. conditional .-> x",
        "amount -. filter .-> s",
    }
    edges = [line for line in diagram(project, "dot", "--columns").split("\n") if " -> " in line]
    assert sorted("dashed" in line for line in edges) == [False, True, True]


def dot_labels(text):
    """Graphviz decodes the references first, and then takes `\\N` for the node's id."""
    found = re.findall(r"(?:label=<|<b>|<td port[^>]*>)([^<>]+)", text)
    return [
        re.sub(r"\\([\\NGELHT])", lambda m: "\\" if m[1] == "\\" else "?", html.unescape(label))
        for label in found
    ]


ODD = [
    "end",
    "a] --> b[",
    "<b>x</b>",
    "&amp; #35;",
    "back\\N",
    "%% `x`",
    "größe 東京",
    "{a|b}",
    'q"t',
]


def test_odd_names_stay_text(project):
    contracts = {"Odd": nullable(**dict.fromkeys(ODD, "string"))}
    project.define(
        contracts=contracts,
        pipeline={name: {"extract": "in", "contract": "Odd"} for name in ODD},
        assets={"in": {"path": "in.csv"}},
    )
    for words, count in ([], 1), (["--columns"], len(ODD) + 1):
        expected = sorted(ODD * count)
        assert sorted(mermaid_labels(diagram(project, "mmd", *words)).values()) == expected
        assert sorted(dot_labels(diagram(project, "dot", *words))) == sorted([*expected, "test"])
