"""Each rule of proof, beside data that would slip through a wrong one."""

from projects import nullable, table

POSITIVE = {"type": "integer", "gt": 0}
UNIQUE = {"type": "integer", "unique": True}
UNIQUE_TEXT = {"type": "string", "unique": True}
SIZE = {"type": "string", "values": ["S", "M"]}
PRICE = {"type": "decimal(6,2)", "ge": 0}
FINE = {"type": "decimal(20,12)", "ge": 0}
CASELESS = (
    "create collation if not exists caseless"
    " (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
)
FOREIGN = (
    "create extension if not exists file_fdw;"
    "create server if not exists files foreign data wrapper file_fdw;"
)
ROWS_OF_FILE = "server files options (filename '{file}', format 'csv')"


def holding(columns, values, after=""):
    return f"create table t ({columns}); insert into t (a) values {values}; {after}"


def altered(values, change):
    return holding("a bigint", values, f"alter table t {change}")


def checked(kind, condition, value):
    return holding(f"a {kind} check ({condition})", f"({value})")


def indexed(index):
    rows = "insert into t values (1, 1), (1, 2)"
    return f"create table t (a bigint, b bigint); {rows}; create unique index i on t {index}"


def with_heir(columns, values):
    return f"create table t ({columns}); create table heir () inherits (t); {values}"


# The table, the rules of its column `a`, and the rule that its rows break.
ANYWHERE = [
    (indexed("(a, b)"), UNIQUE, "a.unique"),
    (indexed("(b)"), UNIQUE, "a.unique"),
    (holding("a bigint, b bigint, unique (a, b)", "(1), (1)"), UNIQUE, "a.unique"),
    (holding("a bigint", "(1), (1)", "create index i on t (a)"), UNIQUE, "a.unique"),
    (holding("a bigint unique", "(null)"), UNIQUE, "a.not_null"),
    (holding("a bigint, b bigint not null default 1", "(null)"), "integer", "a.not_null"),
    (checked("bigint", "a > 0", "null"), POSITIVE, "a.not_null"),
    (checked("bigint", "a >= 0", 0), POSITIVE, "a.gt"),
    (indexed("((a + b))"), UNIQUE, "a.unique"),
]
MISLEADING = {
    "duckdb": [
        (
            holding("a timestamp_ns unique", "('2020-01-01'), ('2020-01-01 00:00:00.000000001')"),
            {"type": "timestamp", "unique": True},
            "a.type",
        ),
    ],
    "sqlite": [
        (indexed("(a) where b > 1"), UNIQUE, "a.unique"),
        (holding("a int primary key", "(null)"), "integer", "a.not_null"),
        (holding("a text primary key", "(null)"), "string", "a.not_null"),
        (holding("a integer primary key desc", "(null)"), "integer", "a.not_null"),
        (holding("a integer, b, primary key (a, b)", "(null)"), "integer", "a.not_null"),
        (holding("a int primary key", "('x')"), "integer", "a.type"),
        (holding("a integer primary key desc", "('x')"), "integer", "a.type"),
        (holding("a integer, b, primary key (a, b)", "(1.5)"), "integer", "a.type"),
        (
            "create table t (a integer primary key) without rowid; insert into t values ('x')",
            "integer",
            "a.type",
        ),
        (holding("a unique", "(1), ('1')"), UNIQUE, "a.unique"),
        (holding("a text unique", "('1'), ('01')"), UNIQUE, "a.unique"),
        (holding("a integer primary key", "(1)"), "string", "a.type"),
        (holding("a text unique", "('1.0'), ('1.00')"), PRICE | {"unique": True}, "a.unique"),
        (
            holding("a text unique", "('2020-01-01 00:00:00'), ('2020-01-01T00:00:00')"),
            {"type": "timestamp", "unique": True},
            "a.unique",
        ),
        ("pragma ignore_check_constraints = on;" + checked("int", "a > 0", 0), POSITIVE, "a.gt"),
        (
            "create virtual table t using fts5(a); insert into t values (null)",
            "string",
            "a.not_null",
        ),
    ],
    "postgresql": [
        (indexed("(a) where b > 1"), UNIQUE, "a.unique"),
        (indexed("(b) include (a)"), UNIQUE, "a.unique"),
        (indexed("(a, (b + 1))"), UNIQUE, "a.unique"),
        (altered("(0)", "add check (a > 0) not valid"), POSITIVE, "a.gt"),
        (altered("(0)", "add check (a > 0) not enforced"), POSITIVE, "a.gt"),
        (altered("(null)", "add not null a not valid"), "integer", "a.not_null"),
        (checked("numeric(6,2)", "a >= 0", "'NaN'"), PRICE, "a.type"),
        (checked("numeric", "a >= 0", "'Infinity'"), PRICE, "a.type"),
        (checked("float8", "a >= 0", "'NaN'"), {"type": "float", "ge": 0}, "a.ge"),
        (checked("numeric(6,2)", "a > 0", 0.5), PRICE | {"ge": 1}, "a.ge"),
        (checked("numeric(6,2)", "a::bigint >= 0", -0.4), PRICE, "a.ge"),
        (checked("numeric(6,2)", "a::numeric(6,1) >= 0", -0.04), PRICE, "a.ge"),
        (checked("numeric(6,2)", "round(a) >= 0", -0.4), PRICE, "a.ge"),
        (checked("numeric(6,2)", "a >= 0.4::bigint", 0), PRICE | {"ge": "0.4"}, "a.ge"),
        (checked("numeric(20,12)", "a >= -0.000000000001", "-1e-12"), FINE, "a.ge"),
        (checked("bigint", "a::numeric(6,-1) >= 10", 5), {"type": "integer", "ge": 10}, "a.ge"),
        (
            checked("bigint", "a::real <= 16777216", 16777217),
            {"type": "integer", "le": 16777216},
            "a.le",
        ),
        (checked("bigint", "a > 0 or a = -1", -1), POSITIVE, "a.gt"),
        (checked("bigint", "not (a > 0)", 0), POSITIVE, "a.gt"),
        (checked("bigint", "a > null", 0), POSITIVE, "a.gt"),
        (checked("bigint", "0 > a", -1), POSITIVE, "a.gt"),
        (holding('a bigint, "A" bigint check ("A" > 0)', "(0)"), POSITIVE, "a.gt"),
        (checked("text", "a in ('S', null)", "'X'"), SIZE, "a.values"),
        (checked("text", "a in ('S', 'M', 'X')", "'X'"), SIZE, "a.values"),
        (checked("text", "a not in ('S', 'M')", "'X'"), SIZE, "a.values"),
        (checked("text", "upper(a) in ('S', 'M')", "'s'"), SIZE, "a.values"),
        (checked("text", "a::varchar(1) = 'S'", "'Small'"), SIZE, "a.values"),
        (checked("text", "a::char(1) = 'S'", "'Small'"), SIZE, "a.values"),
        (checked("varchar", "a = 'S'::bpchar", "'S '"), SIZE, "a.values"),
        (checked("text", "a::bpchar in ('S', 'M')", "'S '"), SIZE, "a.values"),
        (CASELESS + checked("text collate caseless", "a = 'S'", "'s'"), SIZE, "a.values"),
        (CASELESS + checked("text", "a collate caseless = 'S'", "'s'"), SIZE, "a.values"),
        ("create extension citext;" + checked("citext", "a = 'S'", "'s'"), SIZE, "a.values"),
        (
            with_heir("a bigint check (a > 0) no inherit", "insert into heir values (0)"),
            POSITIVE,
            "a.gt",
        ),
        (
            with_heir("a bigint primary key", "insert into heir values (1), (1)"),
            UNIQUE,
            "a.unique",
        ),
        (
            FOREIGN + "create foreign table t (a bigint check (a > 0))" + ROWS_OF_FILE,
            POSITIVE,
            "a.gt",
        ),
        (
            FOREIGN
            + "create table t (a bigint check (a > 0)) partition by range (a);"
            + "create foreign table part partition of t default "
            + ROWS_OF_FILE,
            POSITIVE,
            "a.gt",
        ),
    ],
}

# The table, the rules of `a`, and those that need no check.
KEYED = (holding("a bigint not null unique", "(1)"), UNIQUE, {"a.not_null", "a.unique"})
PROVING = {
    "duckdb": [KEYED, (holding("a text primary key", "('x')"), UNIQUE_TEXT, KEYED[2])],
    "sqlite": [
        KEYED,
        (holding("a text not null unique", "('x')"), UNIQUE_TEXT, KEYED[2]),
        (holding("a integer primary key", "(1)"), UNIQUE, KEYED[2]),
        (holding("a integer primary key", "(1)"), "float", {"a.not_null"}),
    ],
    "postgresql": [
        KEYED,
        (holding("a bigint unique deferrable", "(1)"), UNIQUE, set()),
        (checked("integer", "a >= 1", 1), POSITIVE, {"a.gt"}),
        (checked("bigint", "a between 1 and 9", 1), POSITIVE | {"lt": 10}, {"a.gt", "a.lt"}),
        (checked("numeric(6,2)", "a > 0", 1), PRICE, {"a.ge"}),
        (checked("text", "a in ('M', 'S')", "'S'"), SIZE, {"a.values"}),
    ],
}


def read_table(project, db, schema, rules):
    """Runs with a new schema, or an empty file, that holds the table `t`."""
    if db.engine == "postgresql":
        schema = f"drop schema public cascade; create schema public; {schema}"
    else:
        db.path.unlink(missing_ok=True)
    db.run(schema)
    project.steps_over(db, {"t": {"columns": {"a": rules}}}, {"s": "select count(*) n from t"}, "s")
    return project.run(exits=None)


def test_a_misleading_catalog_proves_nothing(project, db):
    missed = {}
    for schema, rules, broken in ANYWHERE + MISLEADING[db.engine]:
        if "{file}" in schema:
            folder = db.column("show data_directory")[0]
            db.run(f"copy (select 0) to '{folder}/zero.csv'")
            schema = schema.format(file=f"{folder}/zero.csv")
        answer = read_table(project, db, schema, rules)
        if broken not in answer.broken_rules() or "target" in db.tables():
            missed[schema] = answer.messages()
    assert missed == {}


def test_a_sound_constraint_spares_its_check(project, db):
    for schema, rules, proved in PROVING[db.engine]:
        answer = read_table(project, db, schema, rules)
        assert answer["status"] == "succeeded", answer.messages()
        assert set(answer["nodes"]["t"]["proved_by_catalog"]) == proved, schema


def test_a_key_of_a_table_proves_nothing_of_a_query_over_it(project, db):
    db.run(holding("a bigint primary key", "(1)"))
    db.run("create view v as select a from t union all select a from t union all select null")
    for asset in [table("v"), {"resource": "db", "query": "select a from v"}]:
        project.define(
            contracts={"Row": {"columns": {"a": UNIQUE}}},
            pipeline={
                "t": {"extract": "t", "contract": "Row"},
                "out": {"load": "out", "from": "t"},
            },
            assets={"t": asset, "out": {"path": "out.csv", "write_mode": "replace"}},
            resources={"db": db},
        )
        assert project.run(exits=17).broken_rules() == {"a.not_null": 1, "a.unique": 2}


TERMS = {
    "columns": {
        "p": POSITIVE | {"le": 10},
        "n": {"type": "integer", "ge": -5, "le": 5},
        "d": {"type": "decimal(6,2)", "gt": 0},
    }
}
NO_MATCH = "from t left join (select p as q from t where p > 99) u on q = p"

# A query, a bound on its column `v`, and whether that follows from the ranges.
RANGES = [
    ("select p + 1 v from t", {"ge": 2}, True),
    ("select p + n v from t", {"le": 15}, True),
    ("select sum(d) v from t group by p", {"gt": 0}, True),
    ("select p * d v from t", {"ge": 0}, True),
    ("select count(*) v from t", {"ge": 0}, True),
    ("select n v from t where n > 0", {"ge": 1}, True),
    ("select row_number() over (order by p) v from t", {"gt": 0}, True),
    ("select max(p) v from t union all select 0", {"ge": 0}, True),
    (f"select coalesce(q, 0) v {NO_MATCH}", {"ge": 0}, True),
    (f"select coalesce(q, 0) v {NO_MATCH}", {"gt": 0}, False),
    (f"select count(q) v {NO_MATCH} group by p", {"gt": 0}, False),
    ("select t.n v from t left join t u on t.n > 0 and u.p = t.p", {"gt": 0}, False),
    ("select t.n v from t left join (select * from t where n > 0) u on true", {"gt": 0}, False),
    ("with c as (select n from t) select a.n v from c a, c b where b.n > 0", {"gt": 0}, False),
    ("select n v from t where not exists (select 1 from t u where t.n > 0)", {"gt": 0}, False),
    ("select count(*) v from t where p > 99", {"gt": 0}, False),
    ("select coalesce(sum(p), 0) v from t where p > 99", {"gt": 0}, False),
    ("select sum(p) v from t", {"le": 10}, False),
    ("select sum(n) v from t where n < 0", {"ge": -5}, False),
    ("select sum(p) over (order by p) v from t", {"le": 10}, False),
    ("select p + n v from t", {"ge": 0}, False),
    ("select p - 1 v from t", {"gt": 0}, False),
    ("select p * n v from t", {"ge": 0}, False),
    ("select d * d v from t", {"ge": "0.01"}, False),
    ("select -p v from t", {"ge": 0}, False),
    ("select p / 2 v from t", {"gt": 0}, False),
    ("select abs(n + 5) v from t", {"gt": 0}, False),
    ("select cast(d as integer) v from t", {"gt": 0}, False),
    ("select cast(d as decimal(6,1)) v from t", {"gt": 0}, False),
    ("select round(d) v from t", {"gt": 0}, False),
    ("select d v from t where cast(d as integer) <= 0", {"le": 0}, False),
    ("select d v from t where d > 0", {"ge": "0.02"}, False),
    ("select p v from t where p > 0.5", {"ge": 2}, False),
    ("select n v from t where n > 0 or p = 1", {"gt": 0}, False),
    ("select n v from t where 0 > n", {"gt": 0}, False),
    ("select least(p, n) v from t", {"gt": 0}, False),
    ("select greatest(p, n) v from t", {"le": 5}, False),
    ("select case when n > 0 then p else n end v from t", {"gt": 0}, False),
    ("select lag(p, 1, 0) over (order by p) v from t", {"gt": 0}, False),
    ("select p v from t union all select n from t", {"gt": 0}, False),
    (
        "with recursive r(v) as (select 1 union all select v + 1 from r where v < 3)"
        " select v from r",
        {"le": 2},
        False,
    ),
]


def test_a_bound_is_proved_only_where_the_ranges_imply_it(project, sqlite):
    sqlite.run("create table t (p bigint, n bigint, d numeric(6,2))")
    sqlite.run("insert into t values (1, -5, 0.01), (2, -5, 1), (10, 5, 2)")
    wrong = {}
    for query, bound, follows in RANGES:
        result = nullable(v="decimal(30,4)")
        result["columns"]["v"] |= bound
        step = {"sql": query, "contract": "Result"}
        project.steps_over(sqlite, {"t": TERMS}, {"s": step}, "s", results={"Result": result})
        rule = f"v.{next(iter(bound))}"
        answer = project.run(exits=None)
        if answer["status"] == "succeeded":
            sqlite.run("drop table target")
        if follows:
            proofs = {c["rule"]: c.get("proof") for c in project.call("plan")["checks"]}
            is_right = answer["status"] == "succeeded" and proofs[rule] == "by its range"
        else:
            is_right = rule in answer.broken_rules()
        if not is_right:
            wrong[query] = answer.messages()
    assert wrong == {}
