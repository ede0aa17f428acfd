"""Seeded random queries over tables of edge values, each with one right answer.

A form is SQL with holes. `<int>` stands for a random expression of that type, and `<unit>` for
one of the `WORDS`. `<T>` has the form's own type; `<U>` has one of the `COMPARABLE` types and
`<E>` one of the `EXACT` ones, chosen once per form. `<count>` is an integer that must fit 32 bits.
"""

import random
import re
from dataclasses import dataclass
from itertools import permutations

ROWS = 16
USUAL_ROWS = 11


def split(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(" ; ")]


def literal(value):
    return "null" if value is None else "'" + value.replace("'", "''") + "'"


@dataclass(frozen=True)
class Kind:
    declared: str
    sql: str
    usual: list
    limits: list


KINDS = {
    "int": Kind(
        "integer",
        "bigint",
        split("0 ; 1 ; -1 ; 2 ; 3 ; -3 ; 7 ; 12 ; 31 ; 100"),
        [str(n) for n in (2**31 - 1, 2**31, -(2**31), 2**53 + 1, 2**63 - 1, -(2**63))],
    ),
    "dec": Kind(
        "decimal(18,3)",
        "numeric(18,3)",
        split("0 ; 0.5 ; -0.5 ; 1.5 ; 2.5 ; -2.5 ; 0.005 ; 1 ; 99.995 ; 1234.567"),
        split("999999999999999.999 ; -999999999999999.999 ; 0.001"),
    ),
    "float": Kind(
        "float",
        "float8",
        split("0 ; 0.5 ; -0.5 ; 1.5 ; 2.5 ; -2.5 ; 0.1 ; 1 ; 100.25"),
        split("1e308 ; -1e308 ; 1e-300 ; 1e15 ; 1e23 ; 9223372036854775808 ; -0.0"),
    ),
    "text": Kind(
        "string",
        "text",
        ["", " ", " a b ", *split("a ; B ; abcabc ; a,b,,c ; Straße ; é ; 12 ; a%_ ; it's")],
        ["e\u0301", "😀x", "İǅſ", "a\nb", "\u00a0a\t", "a\\b", "-1.50", "2024-02-29", "NULL"],
    ),
    "bool": Kind("boolean", "boolean", ["true", "false"], ["true"]),
    "date": Kind(
        "date",
        "date",
        split("2024-02-29 ; 2024-01-31 ; 2023-12-31 ; 2021-01-03 ; 1969-12-31 ; 2024-03-31"),
        split("0001-01-01 ; 9999-12-31 ; 1582-10-10 ; 1900-02-28"),
    ),
    "stamp": Kind(
        "timestamp",
        "timestamp",
        split("""2024-02-29 13:00:00.25 ; 2024-01-31 00:00:00 ; 1969-12-31 23:59:59.5
            2024-03-31 02:30:00 ; 2024-10-27 02:30:00 ; 2023-12-31 23:59:59.999999"""),
        split("0001-01-01 00:00:00 ; 9999-12-31 23:59:59.999999"),
    ),
    "span": Kind(
        "interval",
        "interval",
        split("0 days ; 1 month ; 30 days ; 1 day ; 24 hours ; -90 minutes ; 1 year 2 days"),
        split(
            "1 month -1 day ; 29 days ; 1 day -1 hour ; 0.000001 seconds ; 9000 years ; -13 months"
        ),
    ),
    "json": Kind(
        "json",
        "jsonb",
        split("""{"a": 1, "b": [1, "a", null]} ; [1, 2.50, {"a": "é"}] ; [] ; {} ; null ; "a" """),
        split("""{"b":1,"aa":2,"b":3} ; 1e2 ; {"a": {"a": null}, "": true} ; "\\u00e9\\n" """),
    ),
}
COMPARABLE = [name for name in KINDS if name != "json"]
# Equal values of the other types can print differently, as 1 day and 24 hours do.
EXACT = ["int", "dec", "text", "bool", "date", "stamp"]
NUMBERS = (1, 2, 3)
COLUMNS = {"id": "int32", "k": "int32", "small": "int32"} | {
    f"{name}{n}": kind.declared for name, kind in KINDS.items() for n in NUMBERS
}
NOT_NULL = ["id", "small", *(f"{name}3" for name in KINDS)]
SQL_TYPES = {"int32": "integer"} | {kind.declared: kind.sql for kind in KINDS.values()}
# A decimal of these forms may have no last digit. Pactline keeps 12 places, and PostgreSQL 16 digits.
ENDLESS = re.compile(r" / |^(sqrt|ln|log|power)\(")

WORDS = {
    "n": split("0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 5 ; (id - 4) ; k"),
    "narrow": split(
        "small ; 1 ; length(text3) ; case when bool1 then 1 else 0 end ; (int3 % 9)::int"
    ),
    "places": split("0 ; 1 ; 2 ; -1 ; 5"),
    "compare": split("= ; <> ; < ; <= ; > ; >= ; is distinct from ; is not distinct from"),
    "unit": split("year ; quarter ; month ; week ; day ; hour ; minute ; second ; milliseconds"),
    "calendar": split("year ; quarter ; month ; week ; day ; dow ; isodow ; doy ; isoyear ; epoch"),
    "part": split("year ; month ; day ; hour ; minute ; second ; epoch"),
    "zone": split("UTC ; Europe/Oslo ; America/New_York ; Asia/Kathmandu"),
    "format": split("YYYY-MM-DD ; HH24:MI:SS.US ; Dy DD Mon YY ; FMMonth FMDD ; IYYY-IW ; HH12 AM"),
    "digits": split("999 ; FM999.99 ; 9,999.00 ; FM9,990.00 ; 0999 ; 99.9 ; FM90.09 ; FM99,999"),
    "like": split(r"% ; a% ; _ ; %B% ; %\%% ; _%_ ; %É ; %ß_"),
    "regex": split(r"a ; ^a ; b$ ; . ; [a-c]+ ; \d+ ; \s ; \w+ ; (a)(b)? ; x* ; [^a] ; ^ ; , ; \W"),
    "key": split("'a' ; 'b' ; '' ; 0 ; -1 ; 2"),
    "join": split("join ; left join ; right join ; full join"),
    "set": split("union ; union all ; intersect ; intersect all ; except ; except all"),
    "order": split("asc ; desc ; asc nulls first ; desc nulls last"),
    "frame": split("""rows between 1 preceding and 1 following ; rows unbounded preceding
        rows between 2 following and 3 following ; rows between current row and unbounded following
        rows between 2 preceding and current row exclude current row"""),
    "peers": split("""range unbounded preceding ; range between 1 preceding and 1 following
        groups between 1 preceding and current row ; range current row exclude ties"""),
}

ANY_TYPE = split("""coalesce(<T>, <T>) ; case when <bool> then <T> else <T> end
    case when <bool> then <T> end""")
ORDERED = split("nullif(<T>, <T>) ; greatest(<T>, <T>) ; least(<T>, <T>) ; (array[<T>, <T>])[<n>]")
FORMS = {
    "int": """<int> + <int> ; <int> - <int> ; <int> * <int> ; <int> / <int> ; <int> % <int>
        - <int> ; abs(<int>) ; <dec>::bigint ; <float>::bigint ; <bool>::integer ; length(<text>)
        octet_length(<text>) ; strpos(<text>, <text>) ; ascii(<text>) ; <date> - <date>
        regexp_count(<text>, '<regex>') ; cardinality(<texts>) ; array_position(<texts>, <text>)
        <int>::text::bigint ; jsonb_array_length(<json>) ; (<json> -> <key>)::int
        <narrow> * <narrow> ; <narrow> / 2 ; <narrow> - <int>
        width_bucket(<dec>, <dec>, <int>, 4) ; width_bucket(<float>, 0, 3, 5)""",
    "dec": """<dec> + <dec> ; <dec> - <int> ; <dec> * <dec> ; <dec> / <dec> ; <dec> % <dec>
        <int> / <dec> ; <dec> * <int> ; - <dec> ; abs(<dec>) ; sign(<dec>) ; floor(<dec>)
        ceil(<dec>) ; round(<dec>, <places>) ; trunc(<dec>, <places>) ; round(<int>, <places>)
        <dec>::numeric(20,1) ; <float>::numeric(30,2) ; <int>::numeric(38,0) ; sqrt(abs(<dec>))
        ln(abs(<dec>) + 1) ; power(<dec>, <n>) ; extract(<calendar> from <date>)
        extract(<calendar> from <stamp>) ; extract(<part> from <stamp>)
        extract(<part> from <span>) ; log(2, abs(<dec>) + 1)""",
    "float": """<float> + <float> ; <float> - <dec> ; <float> * <float> ; <float> / <float>
        - <float> ; abs(<float>) ; round(<float>) ; trunc(<float>) ; floor(<float>) ; ceil(<float>)
        sign(<float>) ; sqrt(abs(<float>)) ; exp(<float>) ; ln(<float>) ; power(<float>, <n>)
        atan2(<float>, <float>) ; <int>::float8 ; <dec>::float8 ; <float>::text::float8""",
    "text": r"""<text> || <text> ; <U>::text ; concat(<text>, <U>) ; lower(<text>) ; upper(<text>)
        concat_ws(<text>, <text>, <text>) ; initcap(<text>) ; trim(<text>) ; ltrim(<text>, <text>)
        rtrim(<text>, <text>) ; btrim(<text>, <text>) ; substr(<text>, <count>) ; reverse(<text>)
        substr(<text>, <n>, <n>) ; left(<text>, <count>) ; right(<text>, <count>) ; md5(<text>)
        lpad(<text>, <n>, <text>) ; rpad(<text>, <n>) ; repeat(<text>, <n>) ; chr(<int>)
        replace(<text>, <text>, <text>) ; split_part(<text>, <text>, <n>) ; <json> ->> <key>
        translate(<text>, <text>, <text>) ; substring(<text> from '<regex>') ; (<texts>)[<n>]
        regexp_replace(<text>, '<regex>', '[\&]', 'g') ; regexp_replace(<text>, '<regex>', '')
        to_char(<stamp>, '<format>') ; array_to_string(<texts>, <text>) ; jsonb_typeof(<json>)
        <json> #>> '{b,1}' ; <json>::text ; to_char(<dec>, '<digits>') ; to_char(<int>, '<digits>')
        format('%s: %s%%', <text>, <U>) ; array_to_string(<texts>, ',', <text>)""",
    "bool": """<U> <compare> <U> ; <U> <compare> <U> ; <int> <compare> <dec> ; not <bool>
        <dec> <compare> <float> ; <date> <compare> <stamp> ; <bool> and <bool> ; <bool> or <bool>
        <U> is null ; <bool> is not true ; <U> in (<U>, <U>) ; <U> not in (<U>, <U>)
        <U> between <U> and <U> ; <text> like '<like>' ; <text> ilike '<like>' ; <text> like <text>
        <text> ~ '<regex>' ; <text> ~* '<regex>' ; starts_with(<text>, <text>) ; <json> ? <text>
        <json> @> <json> ; <json> = <json> ; <texts> @> <texts> ; <texts> && <texts>
        <text> = any(<texts>) ; <text> similar to '(a|B)%' ; (<date>, <date>) overlaps (<date>, <date>)
        (<int>, <text>) is distinct from (<int>, <text>)""",
    "date": """<date> + <count> ; <date> - <count> ; <stamp>::date ; <date>::text::date
        make_date(2024, 2, 27 + <n>)""",
    "stamp": """<stamp> + <span> ; <stamp> - <span> ; <date> + <span> ; <date>::timestamp
        date_trunc('<unit>', <stamp>) ; date_bin('7 hours', <stamp>, <stamp>)
        <stamp> at time zone '<zone>' at time zone '<zone>' ; <date> + <stamp>::time
        to_timestamp(<float>) at time zone 'UTC' ; <stamp>::text::timestamp
        date_trunc('<unit>', <stamp>::timestamptz, '<zone>')::timestamp""",
    "span": """<span> + <span> ; <span> - <span> ; - <span> ; <span> * <float> ; <span> / <int>
        <stamp> - <stamp> ; age(<stamp>, <stamp>) ; make_interval(0, <count>, 0, <count>)
        <span>::text::interval ; <stamp>::time - <stamp>::time""",
    "json": """<json> -> <key> ; <json> -> <text> ; <json> #> '{a,a}' ; to_jsonb(<U>)
        <json> || <json> ; <json> - <key> ; to_jsonb(<texts>) ; jsonb_build_object('k', <U>)""",
    "texts": """array[<text>, <text>] ; string_to_array(<text>, ',') ; <texts> || <texts>
        regexp_match(<text>, '<regex>') ; regexp_split_to_array(<text>, '<regex>')
        array_remove(<texts>, <text>) ; (<texts>)[<n> : <n>]""",
    "aggregate": """count(*) ; count(<U>) ; count(distinct <U>) ; sum(<int>) ; sum(<dec>)
        100 * sum(<narrow>) / count(*) ; sum(<narrow>) % 3 ; count(<U>) filter (where <bool>)
        avg(<int>) ; avg(<dec>) ; sum(abs(<float>)) ; sum(distinct <dec>) ; min(<E>) ; max(<E>)
        bool_and(<bool>) ; bool_or(<bool>) ; sum(<int>) filter (where <bool>) ; sum(<span>)
        string_agg(<text>, ',' order by <U> <order>, id) ; array_agg(<U> order by id)
        stddev(<dec>) ; var_pop(<int>) ; corr(<n>, <n>) ; mode() within group (order by <E>)
        percentile_cont(0.3) within group (order by <dec>)
        extract(epoch from percentile_cont(0.4) within group (order by <span>))
        regr_r2(<n>, <n>) ; any_value(<E>) is null
        regr_slope(<n>, <n>) ; var_samp(<n> * 0.5::float8) ; covar_pop(<n>, <n>)
        percentile_disc(0.5) within group (order by <E> <order>)""",
    "window": """rank() over (order by <U> <order>) ; dense_rank() over (order by <U> <order>)
        row_number() over (partition by <U> order by id) ; cume_dist() over (order by <U>)
        percent_rank() over (partition by k order by <U>) ; ntile(3) over (order by <U>, id)
        lag(<U>) over (order by id) ; lead(<U>, 2, <U>) over (partition by k order by id)
        first_value(<U>) over (order by id <frame>) ; last_value(<U>) over (order by id <frame>)
        nth_value(<U>, 2) over (order by id <frame>) ; sum(<dec>) over (order by id <frame>)
        avg(<int>) over (order by id <frame>) ; min(<E>) over (order by id <frame>)
        count(<U>) over (order by k <order> <peers>) ; sum(<int>) over (order by k <order> <peers>)
        count(*) over (order by <int> <order> range between 2 preceding and 1 following)
        bool_or(<bool>) over (partition by <U>) ; string_agg(<text>, ',') over (order by id)""",
}
QUERIES = split("""select id from t where <bool>
    select k, <aggregate> as x, <aggregate> as y from t group by k
    select <E> as g, <aggregate> as x from t group by 1 having count(*) > <places>
    select <aggregate> as x from t where <bool>
    select k, bool1, grouping(k, bool1) as g, <aggregate> as x from t group by cube (k, bool1)
    select id, <window> as x, <window> as y from t
    select id, <window> as x from t where <bool>
    select distinct <E> as x from t
    select distinct on (k) k, id from t order by k, <U> <order>, id
    select id from t order by <U> <order>, id limit 5 offset 2
    select <E> as x from t <set> select <E> from u
    select <int> as x, k from t <set> select <dec>, k from u
    select a.id, b.id as other from <side> a <join> <side> b on a.x = b.x
    select a.id, b.id as other from <side> a <join> <side> b on a.k = b.k and a.x <compare> b.x
    select id, <U> in (select <U> from u where <bool>) as x from t
    select id from t where <U> not in (select <U> from u where u.k = t.k)
    select id, <U> > all (select <U> from u where u.id < t.id) as x from t
    select id from <side> a where not exists (select 1 from <side> b where a.x <compare> b.x)
    select id, (select <aggregate> from u where u.k = t.k) as x from t
    select id, (select <U> from u where u.id = t.k and <bool>) as x from t
    select id, x from t, lateral (select <U> as x from u where u.k = t.k order by id limit 2) b
    select id, x, n from t, unnest(<texts>) with ordinality as a(x, n)
    select id, (select a.x from u where u.id = 1) as x from <side> a
    select id, y from <side> a, lateral (select a.x as y from u where u.id < a.k) b
    select id, (select count(*) from u <join> <side> b on b.id = u.k and b.k < t.k) as x from t
    select id, (select max(r) from (select rank() over (partition by u.k < t.k) as r from u) b) as x from t
    select id, case when exists (select from u where u.k = t.k) then (select <U> from u where u.id = t.id) end as x from t
    select id, x, y from t, unnest(<texts>, <texts>) as a(x, y)
    with a as (select id, <U> as x from t) select a.id, b.x from a join a b on a.id = b.id + 1""")
SIDE = "(select id, k, <U> as x from t)"


@dataclass(frozen=True)
class Query:
    sql: str
    # Each scalar expression in it, beside SQL that computes it as the query does.
    parts: tuple = ()
    # Whether it goes on to compute with a decimal that was cut off.
    is_approximate: bool = False

    @property
    def tables(self):
        return sorted(set(re.findall(r"\bfrom ((?:usual_)?[tu])\b", self.sql)))

    @property
    def probes(self):
        """Each part, beside a query of it alone."""
        return [
            (part, f"select id, {computed} as x from {table}")
            for part, computed in self.parts
            for table in self.tables
        ]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.parts = []
        self.is_approximate = False

    def value(self, kind, limits, nullable=True):
        """Text, or None for null. `limits` is the chance of an extreme value."""
        if nullable and self.random.random() < 0.12:
            return None
        extreme = self.random.random() < limits
        return self.random.choice(KINDS[kind].limits if extreme else KINDS[kind].usual)

    def table(self):
        """Rows in the order of `COLUMNS`. Only those after `USUAL_ROWS` hold extremes."""
        return [self.row(number, 0.5 * (number > USUAL_ROWS)) for number in range(1, ROWS + 1)]

    def row(self, number, limits):
        small = [2**31 - 1, -(2**31)] if self.random.random() < limits else range(-3, 9)
        return [
            str(number),
            self.random.choice(["1", "2", "4", None]),
            str(self.random.choice(small)),
            *(self.value(k, limits, f"{k}{n}" not in NOT_NULL) for k in KINDS for n in NUMBERS),
        ]

    def leaf(self, kind):
        if self.random.random() < 0.75:
            return f"{kind}{self.random.choice(NUMBERS)}"
        return f"({literal(self.value(kind, 0.2))}::{KINDS[kind].sql})"

    def expression(self, kind, depth, is_shown=False):
        if kind in KINDS and (depth <= 0 or self.random.random() < 0.15):
            text = self.leaf(kind)
            self.parts += [(text, text)] * (kind == "float")  # It may be a negative zero.
            return text
        forms = [form for form in split(FORMS[kind]) if depth > 0 or f"<{kind}>" not in form]
        if kind in KINDS and self.random.random() < 0.2:
            forms = ANY_TYPE + (ORDERED if kind in COMPARABLE else [])
        form = self.random.choice(forms).replace("<T>", f"<{kind}>")
        self.is_approximate |= kind == "dec" and not is_shown and bool(ENDLESS.search(form))
        text = self.fill(form, depth - 1)
        if kind not in ("aggregate", "window"):
            self.parts.append((text, text))
        return f"({text})"

    def fill(self, form, depth):
        chosen = {"U": self.random.choice(COMPARABLE), "E": self.random.choice(EXACT)}

        decimals = []

        def hole(match):
            name = chosen.get(match[1], match[1])
            if name in WORDS:
                return self.random.choice(WORDS[name])
            text = self.expression("int" if name == "count" else name, depth)
            if name == "count":
                self.parts.append((text, f"right('', {text})"))
                text += self.random.choice(["", "::int", "::int"])  # PostgreSQL takes no bigint.
            if name == "dec":  # Where two meet, each takes the other's scale.
                for other in decimals:
                    self.parts += [
                        (text, f"coalesce({a}, {b})") for a, b in permutations([text, other])
                    ]
                decimals.append(text)
            return text

        return re.sub(r"<(\w+)>", hole, form.replace("<side>", SIDE))

    def query(self):
        self.parts, self.is_approximate = [], False
        depth = self.random.randint(1, 2)
        if self.random.random() < 0.5:
            kinds = self.random.choices([*KINDS, "text", "texts", "bool", "dec"], k=3)
            cells = [
                f"{self.expression(kind, depth, True)} as x{n}" for n, kind in enumerate(kinds)
            ]
            sql = f"select id, {', '.join(cells)} from t"
        else:
            sql = self.fill(self.random.choice(QUERIES), depth)
        if self.random.random() < 0.5:
            sql = re.sub(r"\bfrom (t|u)\b", r"from usual_\1 \1", sql)
        return Query(sql, tuple(self.parts), self.is_approximate)
