"""A contract that is written as ODCS and read again enforces the same rules."""

import pytest
import yaml
from odcs_files import (
    as_csv,
    checks,
    define,
    define_flow,
    document,
    metric,
    refusals,
    schema,
    store,
    typed,
)
from test_odcs import RULES, UNENFORCEABLE, UUID, contract_of, sparse_rows, types_of
from test_odcs_quality import (
    CUSTOM,
    ON_TABLE,
    ON_WORD,
    OPERATORS,
    ROWS,
    SOURCE,
    contract,
    measures,
    named,
)
from test_types import VALUES

WRITTEN = "written/data/row.odcs.yaml"
ODD_TEXTS = [
    *("null", "~", "no", "on", "True", "1e3", "0x1F", "010", "1_000", "1:30", ".inf", "2024-01-01"),
    *("<<", "=", "- a", "a: b", "a #b", "[a]", "*a", "!a", "|", " a", "a ", "it's", '"q"', "\\"),
    *("a\nb", "a\n", "\n a", "a\r\nb", "a\tb", "\x7f", "é😀", "a\x85b", "a\u2028b", "\ufeffa"),
]
ODD_NAMES = ["null", "no", "1e3", "a b", "a.b", "it's", 'a "b"', "größe", "select", "a: #b", "a/b"]
TINY = "0." + "0" * 37

# Each column has its type, its rules, values that pass, and values that do not.
OWN = {
    "whole": ("integer", {"gt": -(2**63), "lt": 2**63 - 1}, [2**63 - 2], [2**63 - 1, -(2**63)]),
    "exact": ("decimal(38,38)", {"ge": TINY + "2", "le": 0.5}, [TINY + "2"], [TINY + "1", "0.6"]),
    "real": ("float", {"gt": 1e-300, "le": 1e300}, [1e300], [1e-300, "Infinity"]),
    "finite": ("float", {"lt": "Infinity"}, [1e308], ["Infinity"]),
    "word": ("string", {"ge": "it's", "lt": "no"}, ["it's", "n"], ["Z", "no"]),
    "day": ("date", {"gt": "0001-01-01"}, ["0001-01-02"], ["0001-01-01"]),
    "clock": ("time", {"le": "12:30:00"}, ["12:30:00"], ["12:30:00.000001"]),
    "local": ("timestamp", {"ge": "2024-01-01"}, ["2024-01-01 00:00"], ["2023-12-31 23:59"]),
    "instant": (
        *("timestamptz", {"lt": "2024-01-01 01:00:00+01:00"}),
        *(["2023-12-31 23:59:59Z"], ["2024-01-01 00:00:00Z"]),
    ),
    "span": ("interval", {"ge": "1 day"}, ["2 days"], ["23:00:00"]),
    "sized": ("string", {"min_length": 2, "max_length": 2}, ["éé"], ["é", "abc"]),
    "octets": ("binary", {"min_length": 1, "max_length": 1}, ["ff"], ["ffff"]),
    "single": ("string", {"unique": True}, ["a"], ["b", "b"]),
    "odd": ("string", {"values": ODD_TEXTS}, ODD_TEXTS, ["a", "1000", "false", "a b"]),
    "yes": ("boolean", {"values": [True]}, ["true"], ["false"]),
    "prices": ("decimal(4,2)", {"values": [1.5]}, ["1.50"], ["1.51"]),
    "reals": ("float", {"values": [0.1, 1e22]}, [0.1, 1e22], [0.2]),
    "days": ("date", {"values": ["2024-02-29"]}, ["2024-02-29"], ["2024-03-01"]),
    "ids": ("uuid", {"values": [UUID]}, [UUID], ["f" + UUID[1:]]),
    "bytes": ("binary", {"values": ["0010"]}, ["0010"], ["10"]),
    "dot": ("string", {"pattern": "^a.b$"}, ["a\nb"], ["ab"]),
    "space": ("string", {"pattern": r"^a\s\S$"}, ["a \u00a0"], ["a\u00a0b", "a  "]),
    "classes": ("string", {"pattern": r"^[[:alpha:]\s][,\S]$"}, ["a😀"], ["1a", "\u00a0a", "a "]),
    "brackets": ("string", {"pattern": r"^[]a][^]a]$"}, ["]b"], ["a]", "ba"]),
    "punctuation": ("string", {"pattern": r"^[[:punct:]]+$"}, ["[\\]^`"], ["a"]),
    "checked": ("integer", {}, [1], [2, 3, 4]),
} | {name: ("integer", {"gt": 0}, [1], [0]) for name in ODD_NAMES}
CHECKS = {
    "no": "checked <> 2 -- it's a comment",
    "two lines": "checked <> 3\n  or coalesce(word, '') = '{property}'\n",
    "größe": '(checked <> 4) or ("a b" is not null)',
}


def own_contract(columns, **more):
    specs = {name: {"type": kind, "nullable": True, **rules} for name, (kind, rules) in columns}
    return {"columns": {"id": "integer", **specs}, "key": ["id"], **more}


def write(project, folder="written"):
    project.call("generate", "contracts", "-o", folder)
    top = project.folder / folder
    return {path.relative_to(top): path.read_bytes() for path in top.rglob("*.yaml")}


def written_document(project):
    return yaml.safe_load((project.folder / WRITTEN).read_bytes())


def test_a_contract_of_the_project_file(project, db):
    cells, rows = sparse_rows(OWN)
    source = store(project, db, types_of(OWN), rows)
    own = own_contract([(name, case[:2]) for name, case in OWN.items()], checks=CHECKS)
    refused = refusals(project, db, own, source)
    assert {cells[n] for n in refused} == {(c, v) for c, case in OWN.items() for v in case[3]}
    write(project)
    assert refusals(project, db, WRITTEN, source) == refused


@pytest.mark.parametrize("cases", RULES.values(), ids=RULES)
def test_an_imported_contract(project, sqlite, cases):
    project.write("in.csv", as_csv(types_of(cases), sparse_rows(cases)[1]))
    project.write("row.odcs.yaml", contract_of(cases))
    refused = refusals(project, sqlite, "row.odcs.yaml")
    first = write(project)
    assert refusals(project, sqlite, WRITTEN) == refused
    assert write(project, "again") == first


def test_every_type_and_whether_it_may_be_null(project, sqlite):
    kinds = [*VALUES, "interval"]
    kinds += [f"array<{kind}>" for kind in kinds]
    columns = {f"c{n}": {"type": kind, "nullable": n % 2 == 0} for n, kind in enumerate(kinds)}
    project.write("in.csv", as_csv(columns, []))
    define_flow(project, sqlite, {"columns": columns})
    before = checks(project)
    write(project)
    define_flow(project, sqlite, WRITTEN)
    assert [column["type"] for column in project.call("show", "raw")["columns"]] == kinds
    assert checks(project) == before


def test_the_order_of_a_key_and_min_rows(project, sqlite):
    own = {"columns": {"a": "integer", "b": "integer"}, "key": ["b", "a"], "min_rows": 2}
    define_flow(project, sqlite, own)
    write(project)
    define_flow(project, sqlite, WRITTEN)
    assert project.run("a,b\n1,1\n", exits=17).broken_rules() == {"min_rows": 1}
    assert sqlite.tables() == []
    project.run("a,b\n1,1\n1,2\n")
    assert sqlite.column("select name from pragma_table_info('target') order by pk") == ["b", "a"]


def test_another_yaml_reader_sees_the_same_texts(project, sqlite):
    texts = [*ODD_TEXTS, "a long line " * 20]
    columns = [(f"c{n}", ("string", {"description": text})) for n, text in enumerate(texts)]
    columns += [(name, ("string", {"values": texts})) for name in ODD_NAMES]
    define_flow(project, sqlite, own_contract(columns, version="1.10"))
    assert write(project) == write(project) == write(project, "again")
    written = written_document(project)
    found = written["schema"][0]["properties"][1:]
    assert written["version"] == "1.10"
    assert [column["name"] for column in found] == [name for name, _ in columns]
    assert [column["description"] for column in found[: len(texts)]] == texts
    assert found[-1]["quality"][0]["arguments"]["validValues"] == texts


def test_rules_on_all_the_rows(project, sqlite):
    sqlite.run(ROWS)
    limits = [
        metric("rowCount", severity="info", **{operator: limit})
        for operator, (kept, broken) in OPERATORS.items()
        for limit in kept + broken
    ]
    rules = contract(named(ON_TABLE, mustNotBe=99) + limits, named(ON_WORD, mustNotBe=99))
    define(project, sqlite, rules, SOURCE)
    before = measures(project.run())
    write(project)
    define_flow(project, sqlite, WRITTEN, SOURCE)
    assert measures(project.run()) == before


def test_waivers_and_prose_keep_their_names(project, sqlite):
    columns = {rule.split(".")[0]: spec for rule, spec in UNENFORCEABLE.items()}
    columns["c"] = typed("string", quality=[CUSTOM, {"type": "text", "description": "Kind."}])
    waive = {"waive": [f"Row.{rule}" for rule in [*UNENFORCEABLE, "c.custom"]]}
    define(project, sqlite, document(schema("t", columns)), settings=waive)
    before = checks(project)
    write(project)
    define_flow(project, sqlite, WRITTEN, settings=waive)
    assert checks(project) == before


def test_date_formats_and_zones(project, sqlite):
    spec = typed(
        "timestamp", timezone=True, format="dd/MM/yyyy HH:mm", defaultTimezone="Asia/Tokyo"
    )
    define(project, sqlite, document(schema("t", {"c": spec})))
    write(project)
    define_flow(project, sqlite, WRITTEN)
    project.write("in.csv", "c\n01/02/2024 09:00\n")
    assert project.show("raw") == [("2024-02-01 00:00:00+00:00",)]
    options = written_document(project)["schema"][0]["properties"][0]["logicalTypeOptions"]
    assert options == spec["logicalTypeOptions"]


def test_a_file_that_the_project_reads_is_not_written_over(project, sqlite):
    original = document(schema("t", {"c": typed("string")}), team=[{"username": "ada"}])
    project.write(WRITTEN, original)
    define_flow(project, sqlite, WRITTEN)
    project.call("generate", "contracts", "-o", "written", exits=None)
    assert project.exit_code != 1
    assert (project.folder / WRITTEN).read_text() == original


def test_each_contract_and_each_step_without_one_gets_a_file(project, sqlite):
    one = {"columns": {"id": "integer"}}
    steps = {"totals": "select count(*) as n from t"}
    project.steps_over(sqlite, {"t": one}, steps, results={"OrderLine": one, "order_line": one})
    names = {path.name for path in write(project) if path.parent.name == "data"}
    assert len(names) == 4
    assert {"t.odcs.yaml", "order-line.odcs.yaml", "totals.odcs.yaml"} < names
