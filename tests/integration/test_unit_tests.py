"""`pactline test`: given rows in, expected rows out, on each engine of each profile."""

import pytest
import yaml
from projects import ITEM, nullable, table

A, B, C = ({"id": n, "name": name} for n, name in enumerate("abc", 1))
PICK = {
    "inputs": {"items": "Item"},
    "parameters": {"ids": "array<integer>"},
    "outputs": {"result": "Item"},
    "sql": "select * from items where id = any(:ids) order by id desc",
}


def define(
    project, databases, tests, *, transformation=PICK, contract=ITEM, nodes=None, **settings
):
    """A profile for each database, named after its engine. No database has the table `items`."""
    profiles = {
        db.engine: {"resources": {"db": {"url": db.url}}, "assets": {"items": table("items")}}
        | settings
        for db in databases
    }
    document = {
        "name": "test",
        "contracts": {"Item": contract},
        "transformations": {"Pick": transformation},
        "pipeline": {"items": {"extract": "items", "contract": "Item"}, **(nodes or {})},
        "tests": tests,
        "profiles": profiles,
    }
    project.write("pactline.yaml", yaml.safe_dump(document, sort_keys=False))


def pick(ids, given=(A, B, C), **outcome):
    return {
        "transformation": "Pick",
        "given": {"items": [dict(row) for row in given]},
        "parameters": {"ids": ids},
        **outcome,
    }


def differences(answer):
    return {result["test"]: result["differences"] for result in answer["tests"]}


@pytest.fixture(autouse=True)
def no_yaml_aliases(monkeypatch):
    monkeypatch.setattr(yaml.SafeDumper, "ignore_aliases", lambda *_: True)


def test_passing_tests_leave_nothing_behind(project, db):
    tests = {
        "any_order": pick([1, 3, 3, 9], expect=[A, C]),
        "in_order": pick([1, 3], expect=[C, A], ordered=True),
        "some_columns": pick([2], expect=[{"name": "b"}]),
        "no_ids": pick([], expect=[]),
        "no_rows": pick([1], given=[], expect=[]),
        "bad_input": pick([1], given=[{"id": 0, "name": "z"}], violates="id.gt"),
        "repeated_key": pick([1], given=[A, A], violates="key"),
    }
    define(project, [db], tests)
    results = project.call("test")["tests"]
    assert [(r["test"], r["engine"], r["passed"]) for r in results] == [
        (name, db.engine, True) for name in tests
    ]
    assert db.tables() == []


def test_failing_tests_say_what_differs(project, db):
    tests = {
        "other_row": pick([1], expect=[B]),
        "twice": pick([1], expect=[A, A]),
        "order": pick([1, 3], expect=[A, C], ordered=True),
        "not_empty": pick([1], expect=[]),
        "broken": pick([1], given=[{"id": 0, "name": "z"}], expect=[]),
        "not_broken": pick([1], violates="id.gt"),
        "fine": pick([1], expect=[A]),
    }
    define(project, [db], tests)
    assert differences(project.call("test", exits=17)) == {
        "other_row": ['missing     {id: 2, name: "b"}', 'unexpected  {id: 1, name: "a"}'],
        "twice": ['missing     {id: 1, name: "a"}'],
        "order": ["the rows are right, but in another order"],
        "not_empty": ['unexpected  {id: 1, name: "a"}'],
        "broken": ["unexpected  a violation of id.gt"],
        "not_broken": ["missing     a violation of id.gt"],
        "fine": [],
    }
    assert differences(project.call("test", "fine")) == {"fine": []}
    assert db.tables() == []


def test_a_node_reads_the_given_rows_and_not_its_table(project, db):
    db.run("create table items (id integer, name text); insert into items values (7, 'real')")
    nodes = {
        "loud": {"sql": "select id, upper(name) as name from items"},
        "lower": {"sql": "select id - 1 as id, name from loud", "contract": "Item"},
    }
    tests = {
        "far": {"node": "lower", "given": {"items": [B]}, "expect": [{"id": 1, "name": "B"}]},
        "near": {"node": "lower", "given": {"loud": [B]}, "expect": [{"id": 1, "name": "b"}]},
        "bad_output": {"node": "lower", "given": {"items": [A]}, "violates": "id.gt"},
    }
    define(project, [db], tests, nodes=nodes)
    assert differences(project.call("test")) == {name: [] for name in tests}
    assert (db.dump("items"), db.tables()) == ("7:real", ["items"])


def test_values_are_compared_by_type(project, db):
    contract = nullable(price="decimal(10,2)", at="timestamptz", note="string")
    same = {**PICK, "parameters": {}, "sql": "select * from items"}

    def case(given, expected):
        return {"transformation": "Pick", "given": {"items": [given]}, "expect": [expected]}

    tests = {
        "scale": case({"price": "1.5"}, {"price": "1.50"}),
        "zone": case({"at": "2024-01-01 01:00:00+01:00"}, {"at": "2024-01-01 00:00:00Z"}),
        "cent": case({"price": "1.5"}, {"price": "1.51"}),
        "word": case({"note": None}, {"note": "null"}),
        "empty": case({"note": ""}, {"note": None}),
    }
    define(project, [db], tests, transformation=same, contract=contract)
    results = project.call("test", exits=17)["tests"]
    assert [result["test"] for result in results if result["passed"]] == ["scale", "zone"]


def test_several_profiles_are_compared(project, postgres, sqlite):
    wrong = {**PICK, "raw_sql": {"sqlite": "select * from items"}}
    tests = {"one": pick([1], expect=[A])}
    define(project, [postgres, sqlite], tests, transformation=wrong, allow_raw_sql=True)
    answer = project.call("test", "--profile", "postgresql,sqlite", exits=17)
    assert {r["profile"]: r["passed"] for r in answer["tests"]} == {
        "postgresql": True,
        "sqlite": False,
    }
    assert "engines disagree" in answer.messages()
    assert postgres.tables() == sqlite.tables() == []


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (pick([1]), "exactly one of `expect` and `violates`"),
        (pick([1], expect=[{"nmae": "a"}]), "no column `nmae`"),
        (pick([1], expect=[{"id": "one"}]), "`one`"),
        (pick([1], violates="id.lt"), "no rule `id.lt`"),
        (pick([1], expect=[]) | {"given": {}}, "gives no rows for `items`"),
        (pick([1], expect=[]) | {"transformation": "Pik"}, "no transformation `Pik`"),
    ],
)
def test_a_mistake_in_a_test_is_an_invalid_project(project, sqlite, test, message):
    define(project, [sqlite], {"mistaken": test})
    assert message in project.call("test", exits=10).messages()


def test_any_of_a_list_parameter(project, db):
    db.run("create table t (id integer, name text); insert into t values (1, 'a'), (2, 'b,''c')")
    project.steps_over(
        db,
        {"t": ITEM},
        {
            "listed": "select id from t where id = any(:ids)",
            "unlisted": "select id from t where not (id = any(:ids))",
            "named": "select id from t where name = any(:names)",
        },
        parameters={
            "ids": {"type": "array<integer>", "default": []},
            "names": {"type": "array<string>", "default": ["b,'c", "A"]},
        },
    )
    assert project.show("listed") == []
    assert sorted(project.show("unlisted")) == [("1",), ("2",)]
    assert project.show("listed", "--param", "ids=[2, 2, 5]") == [("2",)]
    assert project.show("unlisted", "--param", "ids=[2]") == [("1",)]
    assert project.show("named") == [("2",)]
