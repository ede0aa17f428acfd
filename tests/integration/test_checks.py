import pytest
from projects import ITEM, nullable, sink, table

RULES = {
    "columns": {
        "a": {"type": "integer", "gt": 0, "lt": 100},
        "b": "integer",
        "price": {"type": "decimal(6,2)", "ge": 0, "le": "9.99", "nullable": True},
        "code": {
            "type": "string",
            "pattern": "^[a-z]+$",
            "min_length": 2,
            "max_length": 3,
            "unique": True,
            "nullable": True,
        },
        "size": {"type": "string", "values": ["S", "M"], "nullable": True},
    },
    "key": ["a", "b"],
    "checks": {"ratio": "100 / a >= b or price > 5"},
}
GOOD = ["1,1,0,ab,S", "1,2,9.99,,", "99,7,,,M"]
BAD = {
    "0,1,1,cd,S": {"a.gt": 1},
    "100,1,1,cd,S": {"a.lt": 1},
    "2,,1,cd,S": {"b.not_null": 1},
    "2,1,-0.01,cd,S": {"price.ge": 1},
    "2,1,10,cd,S": {"price.le": 1},
    "2,1,1,cD,S": {"code.pattern": 1},
    "2,1,1,c,S": {"code.min_length": 1},
    "2,1,1,cdef,s": {"code.max_length": 1, "size.values": 1},
    "2,1,1,ab,S": {"code.unique": 2},
    "1,2,1,cd,S": {"key": 2},
    "2,51,1,cd,S": {"ratio": 1},
}


def fill(db, rows):
    values = ", ".join(
        "(" + ", ".join(f"'{c}'" if c else "null" for c in row.split(",")) + ")" for row in rows
    )
    columns = "a bigint, b bigint, price numeric(6,2), code text, size text"
    db.run(f"drop table if exists t; create table t ({columns}); insert into t values {values}")


def test_each_rule_on_a_file(project, sqlite):
    project.csv_to_table(sqlite, RULES)
    project.run("\n".join(["a,b,price,code,size", *GOOD]))
    for row, rules in BAD.items():
        answer = project.run("\n".join(["a,b,price,code,size", *GOOD, row]), exits=17)
        assert answer.broken_rules() == rules
        assert answer.samples()[-1]["line"] == 5


@pytest.mark.parametrize(
    "place", ["source", "step", "step into new table", "step into old table", "load"]
)
def test_each_rule_in_a_database(project, db, place):
    loose = nullable(a="integer", b="integer", price="decimal(6,2)", code="string", size="string")
    pipeline = {"t": {"extract": "t", "contract": "Rules" if place == "source" else "Loose"}}
    pipeline["s"] = {"sql": "select * from t"} | ({"contract": "Rules"} if "step" in place else {})
    pipeline["after"] = {"sql": "select * from s where a = 1"}
    pipeline["out"] = {"load": "out", "from": "after" if place == "step" else "s"}
    pipeline["out"] |= {"contract": "Rules"} if place == "load" else {}
    if place != "step":
        del pipeline["after"]
    assets = {"t": table("t"), "out": sink("target")}
    project.define(
        contracts={"Rules": RULES, "Loose": loose},
        pipeline=pipeline,
        assets=assets,
        resources={"db": db},
    )
    fill(db, GOOD)
    assert project.run()["rows_transferred"] == 0
    before = db.dump("target")
    if "new" in place:
        db.run("drop table target")
    for row, rules in BAD.items():
        fill(db, [*GOOD, row])
        answer = project.run(exits=17)
        assert answer.broken_rules() == rules
        assert answer["diagnostics"][0]["node"] == {"source": "t", "load": "out"}.get(place, "s")
        assert answer.samples()[0]["key"].startswith("a = ")
    assert db.tables() == (["t"] if "new" in place else ["t", "target"])
    assert "new" in place or db.dump("target") == before


def test_counts_are_whole_and_samples_are_limited(project, sqlite):
    project.csv_to_table(sqlite)
    answer = project.run("id,name\n" + "".join(f"{-n},\nx,a\n" for n in range(3000)), exits=17)
    assert answer.broken_rules() == {"id.gt": 3000, "name.not_null": 3000, "id.type": 3000}
    assert "6,000 rows of `raw`" in answer.messages()
    assert len(answer.samples()) == 3000


@pytest.mark.parametrize(
    ("expression", "kind", "fits"),
    [
        ("id * 1.50", "decimal(2,1)", "1.5"),
        ("id * 1.005", "decimal(9,2)", None),
        ("id * 1000", "decimal(5,2)", None),
        ("id * 2.0", "integer", "2"),
        ("id * 2.5", "integer", None),
        ("id * 9223372036854775808", "integer", None),
    ],
)
def test_a_narrower_contract_never_rounds(project, db, expression, kind, fits):
    db.run("create table t (id bigint, name text); insert into t values (1, 'a')")
    step = {"sql": f"select {expression} as n from t", "contract": "N"}
    project.steps_over(
        db, {"t": ITEM}, {"s": step}, load="s", results={"N": {"columns": {"n": kind}}}
    )
    answer = project.run(exits=0 if fits else 17)
    assert db.dump("target") == fits if fits else answer.broken_rules() == {"n.type": 1}


@pytest.mark.parametrize(
    ("sql", "rule"),
    [
        ("select t.id, t.name from t join u on u.id >= t.id", "key"),
        ("select t.id, t.name from t join u on u.name = t.name", "key"),
        ("select t.id, t.name from t join u on u.id = t.id or u.id = 1", "key"),
        ("select id, name from t union all select id, name from t", "key"),
        ("select id / 5 + 1 as id, name from t", "key"),
        ("select t.id, t.name from t, u group by t.id, u.id", "key"),
        ("select t.id, u.name from t left join u on u.id = t.id + 5", "name.not_null"),
        ("select u.id, 'x' as name from t left join u on u.id = t.id + 1", "id.not_null"),
        ("select t.id, 'x' as name from t full join u on u.id = t.id + 1", "id.not_null"),
        ("select 1 as id, max(name) as name from t where id > 9", "name.not_null"),
        ("select id, max(name) filter (where id > 9) as name from t group by id", "name.not_null"),
        ("select id, case when id > 1 then name end as name from t", "name.not_null"),
        ("select id, nullif(name, 'a') as name from t", "name.not_null"),
        ("select id - 1 as id, name from t", "id.gt"),
        ("select id, name from t union select 0, 'z'", "id.gt"),
    ],
)
def test_no_proof_lets_a_bad_row_through(project, db, sql, rule):
    for name in "tu":
        db.run(
            f"create table {name} (id bigint, name text); insert into {name} values (1, 'a'), (2, 'a')"
        )
    project.steps_over(db, {"t": ITEM, "u": ITEM}, {"s": {"sql": sql, "contract": "t"}}, load="s")
    assert rule in project.run(exits=17).broken_rules()


def test_proved_rules_show_in_the_plan(project, sqlite):
    step = {"sql": "select t.id, upper(u.name) as name from t join u using (id)", "contract": "t"}
    project.steps_over(sqlite, {"t": ITEM, "u": ITEM}, {"s": step}, load="s")
    assert {check["how"] for check in project.call("plan")["checks"] if check["node"] == "s"} == {
        "proved"
    }


def test_an_input_is_held_to_the_transformation_s_contract(project, db):
    db.run("create table t (id bigint, name text, more text); insert into t values (0, 'a', 'b')")
    project.steps_over(
        db,
        {"t": nullable(id="integer", name="string", more="string")},
        {"s": {"step": "Count", "inputs": {"items": "t"}}},
        results={"Item": ITEM, "N": nullable(n="integer")},
        transformations={
            "Count": {
                "inputs": {"items": "Item"},
                "outputs": {"n": "N"},
                "sql": "select count(*) as n from items",
            }
        },
    )
    assert project.call("show", "s", exits=17).broken_rules() == {"id.gt": 1}


def test_nan_is_within_no_bound(project, postgres):
    project.csv_to_table(postgres, {"columns": {"x": {"type": "float", "ge": 0}}})
    assert project.run("x\nNaN\nInfinity\n", exits=17).broken_rules() == {"x.ge": 1}


def test_a_source_of_the_wrong_shape(project, postgres):
    project.steps_over(postgres, {"t": ITEM}, {})
    assert "no table `t`" in project.run(exits=16).messages()
    postgres.run("create table t (id text, nme text)")
    said = project.run(exits=17).messages()
    assert "has `id` as text" in said
    assert "it has `nme`" in said


def test_a_wide_contract(project, db):
    columns = {f"c{n}": {"type": "integer", "ge": 0, "le": 9} for n in range(700)}
    project.csv_to_table(db, {"columns": columns, "key": ["c0"]})
    header = ",".join(columns) + "\n"
    for digit in "12":
        project.run(header + "1," * 699 + digit)
    assert db.column("select c699 from target") == ["2"]
    assert project.run(header + "1," * 699 + "10", exits=17).broken_rules() == {"c699.le": 1}
