"""What a file sink holds: values, order and form."""

import csv
import io
import json
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import zip_longest
from uuid import UUID

import pytest
from file_sinks import FORMATS, OLD, as_csv, codes, define, file_sink, records, unpack
from projects import nullable, table
from test_types import VALUES

TEXTS = [
    *["", " ", " padded ", "\u00a0x", "01234", "NA", "null", "\\N", "=1+1", "'x", "\ufeffmark"],
    *["a,b;c|d", "a\tb", "\t", '"', '""', "a\nb", "a\rb", "a\r\nb\n", "\x01\x1f\x7f", "\u2028\x85"],
]
CELLS = VALUES | {
    "string": VALUES["string"] + TEXTS,
    "float": [*VALUES["float"], "Infinity", "1e+100", "-1.5"],
    "decimal(9,3)": ["1.005", "-1.234", "123.000"],  # These could be taken for thousands.
    "binary": [*VALUES["binary"], ""],
    "json": [*VALUES["json"], '""', "[]", "false", "123456789012345678901234567890.10", '"é\\n"'],
    "interval": ["1 mon 2 days 03:00:00.000001", "-3 days", "-00:00:01.5", "00:00:00"],
    "array<integer>": ["[1,null,-9223372036854775808]", "[]", "[null]"],
    "array<string>": ['["a,b","","null",null,"\\"\\\\\\n","é"]'],
    "array<float>": ["[0.1,5e-324]"],
    "array<date>": ['["0001-01-01",null]'],
    "array<interval>": ['["-3 days",null]'],
}
COLUMNS = {re.sub(r"\W+", "_", f"a {kind}").strip("_"): kind for kind in CELLS}
CONTRACT = {"columns": {"id": "integer", **nullable(**COLUMNS)["columns"]}, "key": ["id"]}
ROWS = [
    (str(n), *row) for n, row in enumerate([*zip_longest(*CELLS.values()), [None] * len(CELLS)])
]
EVERY_FORMAT = {name: file_sink(f"out.{name}") for name in FORMATS}


def exact(text):
    return json.loads(text, parse_float=Decimal)


def number(text):
    return text if text.endswith("Infinity") else Decimal(text)


# What another reader should make of a cell, by its kind. All others are text.
BOTH = {"integer": int, "decimal": Decimal, "boolean": json.loads}
IN_JSON = BOTH | {"float": number, "json": exact, "array": exact}
IN_PARQUET = BOTH | {
    "float": float,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamptz": lambda text: datetime.fromisoformat(text).astimezone(UTC),
    "uuid": UUID,
    "interval": lambda text: text.replace(" mon ", " month "),
    "binary": bytes.fromhex,
    "array": json.loads,
    "array<date>": lambda text: [day and date.fromisoformat(day) for day in json.loads(text)],
}


def expected_records(extension):
    readers = {"jsonl": IN_JSON, "parquet": IN_PARQUET}.get(extension, {})
    kinds = {"id": "integer", **COLUMNS}

    def value(kind, cell):
        read = readers.get(kind) or readers.get(re.match(r"\w+", kind)[0], str)
        return None if cell is None else read(cell)

    return [
        {name: value(kind, cell) for (name, kind), cell in zip(kinds.items(), row, strict=True)}
        for row in ROWS
    ]


def content(project, name):
    return (project.folder / name).read_bytes()


def read(project, name):
    return records(name, content(project, name))


def shown(project, contract, path, **options):
    define(project, {}, contract, {"path": path, **options})
    return project.show("raw")


@pytest.mark.parametrize("source", ["file", "sqlite", "duckdb", "postgresql"])
def test_every_value_is_written_exactly(project, make_database, source):
    project.environment["TZ"] = "America/St_Johns"
    project.write("in.csv", as_csv([["id", *COLUMNS], *ROWS]))
    if source == "file":
        define(project, EVERY_FORMAT, CONTRACT)
    else:
        db = make_database(source)
        project.csv_to_table(db, CONTRACT, decimals="text")
        project.run()
        in_order = "select * from raw order by id"
        define(project, EVERY_FORMAT, CONTRACT, table("target"), in_order, resources={"db": db})
    project.run()
    for extension in FORMATS:
        found = read(project, f"out.{extension}")
        for record, expected in zip(found, expected_records(extension), strict=True):
            assert record == expected, extension
        assert shown(project, CONTRACT, f"out.{extension}") == ROWS, extension


def test_values_that_json_lacks(project):
    contract = nullable(f="float", fs="array<float>", j="json")
    rows = [("NaN", '["NaN","-Infinity",1.5]', '{"a":\r\n1}'), ("-Infinity", None, "null")]
    define(project, EVERY_FORMAT, contract)
    project.run(as_csv([contract["columns"], *rows]))
    assert content(project, "out.jsonl").decode().splitlines() == [
        '{"f":"NaN","fs":["NaN","-Infinity",1.5],"j":{"a":  1}}',
        '{"f":"-Infinity","fs":null,"j":null}',
    ]
    for extension in ["csv", "tsv", "parquet"]:
        assert shown(project, contract, f"out.{extension}") == rows, extension


@pytest.mark.parametrize(
    "columns",
    [
        {"a,b": "string", 'say "hi"': "string", "Größe 1": "string", "select": "string"},
        {"only": "string"},
    ],
    ids=["awkward names", "one column"],
)
def test_names_and_delimiters_in_cells_read_back(project, columns):
    rows = [(cell,) * len(columns) for cell in [" a", " b;c", "d|e", "f\tg", "h,i"]]
    project.write(
        "in.jsonl", "\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
    )
    define(project, EVERY_FORMAT, nullable(**columns), {"path": "in.jsonl"})
    project.run()
    for extension in FORMATS:
        assert list(read(project, f"out.{extension}")[0]) == list(columns)
        assert shown(project, nullable(**columns), f"out.{extension}") == rows, extension


def test_no_rows_make_a_file_that_reads_as_none(project):
    sinks = EVERY_FORMAT | {"gz": file_sink("out.jsonl.gz"), "zst": file_sink("out.jsonl.zst")}
    define(project, sinks, CONTRACT)
    project.run(as_csv([["id", *COLUMNS]]))
    for sink in sinks.values():
        assert read(project, sink["path"]) == []
        assert shown(project, CONTRACT, sink["path"]) == []


def shuffled(count):
    return [n * 7919 % count + 1 for n in range(count)]


def ids(project, extension):
    return [int(row["id"]) for row in read(project, f"out.{extension}")]


def test_rows_keep_the_order_of_their_files(project):
    order = shuffled(150_000)  # More than a row group of the local engine or of Parquet.
    project.write("in/b.csv", "id,name\n" + "".join(f"{n},x\n" for n in order[1000:]) + "-1,x\n")
    project.write("in/a.csv", "name,id\n" + "".join(f"x,{n}\n" for n in order[:1000]))
    sinks = {name: EVERY_FORMAT[name] for name in ["csv", "parquet"]}
    define(project, sinks, source={"path": "in/*.csv"}, rejects={"path": "rejects.csv"})
    project.run()
    assert ids(project, "csv") == ids(project, "parquet") == order


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select id, name from raw order by id desc", range(3000, 0, -1)),
        ("select id from raw order by id % 2, id", [*range(2, 3001, 2), *range(1, 3001, 2)]),
        ("select id from raw order by name, id limit 3", [1, 3, 5]),
    ],
    ids=["a column", "an expression", "text by code point"],
)
def test_rows_keep_the_order_of_their_step(project, db, sql, expected):
    rows = ",".join(f"({n}, '{'aB'[n % 2]}')" for n in shuffled(3000))
    db.run(f"create table t (id bigint, name text); insert into t values {rows}")
    define(project, EVERY_FORMAT, source=table("t"), sql=sql, resources={"db": db})
    project.run()
    assert [ids(project, extension) for extension in FORMATS] == [list(expected)] * len(FORMATS)


SALE = nullable(city="string", amount="decimal(8,3)")
PLAIN = 'city,amount\nZürich; €,1.250\n"",0.000\n,-3.000\n'
COMMAS = 'city;amount\n"Zürich; €";1,250\n"";0,000\n;-3,000\n'
LINES = '{"city":"Zürich; €","amount":1.250}\n{"city":"","amount":0.000}\n{"city":null,"amount":-3.000}\n'


@pytest.mark.parametrize(
    ("path", "options", "text"),
    [
        ("out.csv", {}, PLAIN),
        ("new/folder/out.txt", {"format": "csv"}, PLAIN),
        ("out.csv.gz", {}, PLAIN),
        ("out.tsv.zst", {}, PLAIN.replace(",", "\t")),
        ("out.csv", {"delimiter": "|"}, PLAIN.replace(",", "|")),
        ("out.csv", {"delimiter": ";", "decimal_separator": ","}, COMMAS),
        ("out.csv", {"decimal_separator": ","}, re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', PLAIN)),
        ("out.csv", {"encoding": "windows-1252"}, PLAIN),
        ("out.csv.gz", {"encoding": "utf-16"}, PLAIN),
        ("out.csv", {"format": "jsonl"}, LINES),
        ("out.ndjson.gz", {}, LINES),
        ("out.jsonl", {"encoding": "utf-16le"}, LINES),
    ],
    ids=lambda value: "" if "\n" in value else str(value),
)
def test_options_shape_the_text(project, path, options, text):
    define(project, {"out": file_sink(path, **options)}, SALE)
    project.run(PLAIN)
    assert unpack(path, content(project, path)).decode(options.get("encoding", "utf-8")) == text
    rows = [("Zürich; €", "1.250"), ("", "0.000"), (None, "-3.000")]
    assert shown(project, SALE, path, **options) == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("windows-1252", "Łódź"), ("ascii", "é"), ("euc-jp", "¥"), ("ascii", "a\U000e0041")],
    ids=["absent", "accent", "becomes a backslash", "is dropped"],
)
def test_a_character_that_the_encoding_lacks_fails_the_run(project, encoding, text):
    define(project, {"out": file_sink("out.csv", encoding=encoding)})
    project.run(OLD)
    answer = project.run(f"id,name\n1,{text}\n", exits=13)
    assert (codes(answer), content(project, "out.csv")) == (["PMEXEC110"], OLD.encode())
    assert "`encoding`" in answer.messages()


FORMULAS = {
    **{text: f"'{text}" for text in ["=1+1", "+47 22", "-5", "@SUM(A1)", "\tx", "\rx", " =1"]},
    **{text: text for text in ["a=b", "a-b", "me@example.com", "01234", "'x", "a,=1"]},
    "a;=1": "a;'=1",
    "a\n@b": "a\n'@b",
    "a\t+1": "a\t'+1",
}


def test_excel_csv_marks_text_that_would_be_a_formula(project):
    contract = nullable(**{"=text": "string", "n": "integer", "d": "decimal(3,1)", "f": "float"})
    define(project, {"out": file_sink("out.csv", format="excel-csv")}, contract)
    numbers = ["-5", "-1.5", "-1e+100"]
    project.run(as_csv([contract["columns"], *([text, *numbers] for text in FORMULAS)]))
    written = content(project, "out.csv")
    assert written.startswith(b"\xef\xbb\xbf'=text,n,d,f\r\n'=1+1,-5,-1.5,-1e+100\r\n")
    rows = list(csv.reader(io.StringIO(written.decode(), newline="")))[1:]
    assert rows == [[text, *numbers] for text in FORMULAS.values()]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_excel_csv_has_no_formula_whichever_delimiter_a_spreadsheet_expects(project, delimiter):
    before = ["", "a,", "a;", "a\t", "a\n", "a\r", 'a",', 'a";', 'a;"', '"', ",;"]
    texts = [f"{start}{sign}SUM(A1)" for start in before for sign in "=+-@"]
    contract = nullable(first="string", j="json", i="interval", f="float", last="string")
    sink = file_sink("out.csv", format="excel-csv", delimiter=delimiter)
    define(project, {"out": sink}, contract)
    rows = [[text, json.dumps(text), "-3 days", "-Infinity", text] for text in texts]
    project.run(as_csv([contract["columns"], *rows]))
    text = content(project, "out.csv").decode("utf-8-sig")
    assert text.count("SUM(A1)") == 3 * len(texts)
    for expected in ",;\t":
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=expected)
        formulas = [cell for row in lines for cell in row if cell.startswith(tuple("=+-@"))]
        assert formulas == [], expected
