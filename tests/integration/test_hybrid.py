"""Steps whose inputs are in several databases, and what each source is asked to do."""

from collections import Counter
from decimal import Decimal

import pytest
from projects import ITEM, sink, table

CUSTOMERS = """
create table customers (id integer, name text, region text);
insert into customers values
  (1, 'ann', 'north'), (2, 'bob', 'north'), (3, 'cy', 'south'), (4, 'di', null), (5, 'ed', 'west');
create table managers (region text, manager text);
insert into managers values ('north', 'max'), ('north', 'mia'), ('south', 'max'), (null, 'nil');
"""
ORDERS = """
create table orders (id integer, customer integer, qty integer, price decimal(10,2), status text);
insert into orders values
  (1, 1, 2, 10.25, 'paid'), (2, 1, 2, 0.10, 'paid'), (3, 1, null, 0.20, 'open'),
  (4, 2, 5, null, 'paid'), (5, 2, 1, 7.00, null), (6, 4, 0, 3.50, 'open'),
  (7, null, 9, 1.00, 'paid'), (8, 99, 4, 2.00, 'paid');
"""


def keyed_by_id(**types):
    others = {name: {"type": t, "nullable": True} for name, t in types.items()}
    return {"columns": {"id": "integer", **others}, "key": ["id"]}


CONTRACTS = {
    "customers": keyed_by_id(name="string", region="string"),
    "managers": {"columns": {"region": {"type": "string", "nullable": True}, "manager": "string"}},
    "orders": keyed_by_id(
        customer="integer", qty="integer", price="decimal(10,2)", status="string"
    ),
}
HOMES = {"customers": "crm", "managers": "crm", "orders": "shop"}
INNER = "customers c join orders o on o.customer = c.id"
LEFT = "customers c left join orders o on o.customer = c.id"
RIGHT = "customers c right join orders o on o.customer = c.id"
FULL = "customers c full join orders o on o.customer = c.id"
MANAGED = "managers m join customers c on c.region = m.region"

QUERIES = {
    "filters on both sides": f"select name, o.id from {INNER} where region = 'north' and qty > 1",
    "a filter across sides": f"select name, o.id from {INNER} where region = 'north' or qty = 0",
    "left, filtered after": f"select name, o.id from {LEFT} where status = 'paid'",
    "left, filtered in on": f"select name, o.id from {LEFT} and status = 'paid' and c.id > 1",
    "left, unmatched rows": f"select name from {LEFT} where o.id is null",
    "left, coalesce": f"select name, o.id from {LEFT} where coalesce(qty, 0) = 0",
    "right": f"select name, o.id from {RIGHT} and qty > 1 where region is null",
    "full": f"select name, o.id from {FULL} and qty > 1 where status is null or region is null",
    "a padded constant": """select name, flag from customers c
        left join (select customer, 1 as flag from orders) o on o.customer = c.id""",
    "a guarded division": f"select o.id from {INNER} where qty <> 0 and 10 % qty = 0",
    "a filter above a limit": """select name, o.id from customers c
        join (select * from orders order by id desc limit 4) o on o.customer = c.id
        where qty > 0""",
    "a filter above a window": """select name, n from customers c join
        (select customer, qty, row_number() over (order by id) as n from orders) o
        on o.customer = c.id where qty = 1""",
    "totals": f"""select region, count(*) as n, count(qty) as q, sum(price) as p, min(qty) as lo,
        max(status) as hi from {INNER} group by region""",
    "totals, padded": f"""select name, count(*) as n, count(qty) as q, sum(price) as p,
        sum(qty) as s from {LEFT} group by name""",
    "totals of a coalesce, padded": f"""select name, sum(coalesce(price, 1)) as p,
        count(coalesce(qty, 0)) as n from {LEFT} group by name""",
    "totals of a constant, padded": f"select name, count(1) as n from {LEFT} group by name",
    "totals of a null test, padded": f"""select name, bool_or(qty is null) as gap
        from {LEFT} group by name""",
    "filtered totals, padded": f"""select name, count(*) filter (where qty is null) as n
        from {LEFT} group by name""",
    "totals of the kept side": f"select status, count(c.id) as n from {LEFT} group by status",
    "totals of nothing": f"select count(*) as n, sum(price) as p from {INNER} where qty > 99",
    "totals over repeated keys": f"""select manager, count(*) as n, sum(price) as p
        from {MANAGED} left join orders o on o.customer = c.id group by manager""",
    "totals over an inequality": """select name, count(*) as n, sum(price) as p
        from customers c left join orders o on o.qty > c.id group by name""",
    "totals, full": f"select region, count(*) as n, sum(price) as p from {FULL} group by region",
    "totals of both sides": f"select sum(c.id) as c, sum(qty) as q from {INNER}",
    "average": f"select region, round(avg(price), 4) as p from {INNER} group by region",
    "distinct totals": f"""select region, count(distinct status) as n, sum(distinct qty) as q
        from {INNER} group by region""",
    "having": f"select region from {LEFT} group by region having count(o.id) = 0",
    "distinct rows": f"select distinct region, status from {LEFT}",
    "no column of one side": "select name from customers cross join orders where qty = 2",
    "reordered joins in a union": """select c.*, o.id as oid, customer, qty, price, status, r
        from customers c
        join orders o on o.customer = c.id join (select region as r from managers) m on r = region
        union all select id, name, region, 0, 0, 0, 0, 'x', 'y' from customers""",
    "not in, with a null": "select id from customers where id not in (select customer from orders)",
    "not exists": """select name from customers c
        where not exists (select 1 from orders where customer = c.id and status = 'paid')""",
    "a correlated count": """select name,
        (select count(*) from orders where customer = c.id and qty > 1) as n from customers c""",
    "a shared cte": """with o as (select customer, qty from orders)
        select name, a.qty as small, b.qty as big from customers c
        left join o a on a.customer = c.id and a.qty < 2
        left join o b on b.customer = c.id and b.qty > 2""",
    "a filtered union": """select k from (select id as k, name as t from customers
        union all select customer, status from orders) u where k < 3 and t <> 'open'""",
    "except": "select id from customers except select customer from orders where qty > 1",
}
PAIRS = [("postgresql", "sqlite"), ("sqlite", "duckdb"), ("duckdb", "postgresql")]


@pytest.fixture(scope="module", params=PAIRS, ids="+".join)
def sources(request, make_database):
    crm, shop = map(make_database, request.param)
    crm.run(CUSTOMERS)
    shop.run(ORDERS)
    return {"crm": crm, "shop": shop}


@pytest.fixture(scope="module")
def reference(make_database):
    """One PostgreSQL database with every table, which answers without Pactline."""
    database = make_database("postgresql")
    database.run(CUSTOMERS + ORDERS)
    return database


def define(project, sources, sql):
    project.define(
        contracts=CONTRACTS,
        pipeline={name: {"extract": name, "contract": name} for name in HOMES}
        | {"result": {"sql": sql}, "out": {"load": "out", "from": "result"}},
        assets={name: table(name, home) for name, home in HOMES.items()}
        | {"out": sink("target", "mart")},
        resources=sources | {"mart": {"url": "sqlite:///mart.db"}},
    )


def bag(rows):
    def value(cell):
        if cell is not None and cell[0].isdigit():
            return Decimal(cell)
        return {"t": "true", "f": "false"}.get(cell, cell)

    return Counter(tuple(map(value, row)) for row in rows)


@pytest.mark.parametrize("name", QUERIES)
def test_two_databases_answer_as_one(project, sources, reference, name):
    define(project, sources, QUERIES[name])
    assert bag(project.show("result")) == bag(reference.query(QUERIES[name]))


def test_order_survives_the_split(project, sources):
    unknown = "select id from orders where id not in (select id from customers)"
    define(project, sources, f"{unknown} order by id desc limit 5")
    assert project.show("result") == [("8",), ("7",), ("6",)]


@pytest.mark.parametrize(
    ("sql", "sent", "written"),
    [
        (f"select name from {INNER} where region = 'north' and qty = 5", 2 + 1, 1),
        (f"select region, sum(price) as p from {INNER} group by region", 5 + 5, 2),
        (
            f"""select manager from {INNER} join managers m on m.region = c.region
            where manager = 'mia' and qty = 5""",
            2 + 1,
            1,
        ),
    ],
    ids=["filters", "totals", "joins"],
)
def test_sources_send_only_what_is_needed(project, sources, sql, sent, written):
    define(project, sources, sql)
    report = project.run()
    assert (report["rows_transferred"], report["loads"]["out"]["rows"]) == (sent, written)
    assert [source.tables() for source in sources.values()] == [
        ["customers", "managers"],
        ["orders"],
    ]


ITEMS = "create table t (id integer, name text); insert into t values (1, 'a'), (2, 'b'), (0, 'x')"


def copy(project, db, source, settings=None, **model):
    project.define(
        contracts={"Item": ITEM},
        pipeline={"t": {"extract": "t", "contract": "Item"}, "out": {"load": "out", "from": "t"}},
        assets={"t": {"resource": "db", **source}, "out": sink("target")},
        resources={"db": db},
        settings=settings,
        **model,
    )


@pytest.mark.parametrize(
    "source",
    [
        {"table": "t", "where": "id >= :least"},
        {"query": "select name, id from t where id >= :least -- newer rows"},
        {"query": "select * from t where name <> ':least';", "where": "id >= :least"},
    ],
    ids=["where", "query", "both"],
)
def test_a_source_checks_only_the_rows_it_selects(project, db, source):
    db.run(ITEMS)
    copy(project, db, source, parameters={"least": {"type": "integer", "default": 1}})
    assert project.run()["rows_transferred"] == 0
    assert db.dump("target") == "1:a 2:b"
    project.call("run", "--param", "least=2")
    assert project.call("run", "--param", "least=0", exits=17).broken_rules() == {"id.gt": 1}
    assert (db.dump("target"), db.tables()) == ("2:b", ["t", "target"])


def test_a_source_query_must_have_the_contracts_columns(project, db):
    db.run(ITEMS)
    copy(project, db, {"query": "select id from t"})
    assert "`name`" in project.run(exits=17).messages()


def test_a_source_query_cannot_write(project, db):
    db.run(ITEMS)
    copy(project, db, {"query": "delete from t where id > 0 returning id, name"})
    project.run(exits=None)
    assert project.exit_code in (10, 13)
    assert (db.dump("t"), db.tables()) == ("0:x 1:a 2:b", ["t"])


def test_two_schemas_are_one_region(project, postgres):
    postgres.run(f"create schema crm; set search_path = crm; {CUSTOMERS}")
    postgres.run(f"create schema shop; set search_path = shop; {ORDERS}")
    project.define(
        contracts=CONTRACTS,
        pipeline={name: {"extract": name, "contract": name} for name in ["customers", "orders"]}
        | {
            "result": {"sql": f"select name, count(*) as n from {INNER} group by name"},
            "out": {"load": "out", "from": "result"},
        },
        assets={name: table(name, HOMES[name], schema=HOMES[name]) for name in HOMES}
        | {"out": sink("target", "shop")},
        resources={"crm": postgres, "shop": postgres},
        settings={"sql_pushdown": "required"},
    )
    assert [region["engine"] for region in project.call("plan")["regions"]] == ["postgresql"]
    assert project.run()["rows_transferred"] == 0
    assert postgres.dump("target") == "ann:3 bob:2 di:1"


def test_required_capabilities(project, db):
    db.run(ITEMS)
    source = {"table": "t", "where": "id > 0"}
    copy(project, db, source, {"requires": ["transactions", "teleport"]})
    assert "`teleport`" in project.run(exits=12).messages()
    assert db.tables() == ["t"]
    copy(project, db, source, {"requires": ["avg", "md5", "schemas"]})
    project.run(exits=12 if db.engine == "sqlite" else 0)


def test_a_chain_of_200_steps(project, db):
    db.run(ITEMS + "; delete from t where id = 0")
    steps = {"s0": "select * from t"}
    steps |= {f"s{n}": f"select id + 1 as id, name from s{n - 1}" for n in range(1, 201)}
    project.steps_over(db, {"t": ITEM}, steps, load="s200")
    assert project.run()["rows_transferred"] == 0
    assert (db.dump("target"), db.tables()) == ("201:a 202:b", ["t", "target"])
    assert sorted(project.show("s200")) == [("201", "a"), ("202", "b")]


def test_a_step_with_several_readers_is_computed_once(project, db):
    db.run(ORDERS)
    steps = {
        "paid": "select id, qty from orders where status = 'paid'",
        "small": "select count(*) as n from paid where qty < 5",
        "large": "select count(*) as n from paid where qty >= 5",
        "sizes": "select small.n as small, large.n as large from small cross join large",
    }
    project.steps_over(db, {"orders": CONTRACTS["orders"]}, steps, load="sizes")
    assert project.call("plan")["materialized"] == ["paid"]
    project.run()
    assert (db.dump("target"), db.tables()) == ("3:2", ["orders", "target"])
