import pytest
from projects import nullable

SALE = {"columns": {"sale_id": "integer", "city": "string", "amount": "decimal(6,2)"}}
HEADER = "sale_id,city,amount\n"
CLEAN = HEADER + "1,Zürich,12.50\n2,Oslo,0.75\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("0\n", "0,\n").replace("5\n", "5,\n"),
        "Sales, March\n\n" + CLEAN.replace("50\n", "50\n\n,,\n") + "\n",
        '"Amount"," Sale ID ",note,CITY\n" 12.5 ",+1,x,"Zürich"\n.7500,2.0,,Oslo\n',
    ],
)
def test_files_as_people_save_them(project, sqlite, text):
    project.csv_to_table(sqlite, SALE)
    project.write("in.csv", text)
    assert project.show("raw") == [("1", "Zürich", "12.50"), ("2", "Oslo", "0.75")]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (CLEAN + "3,Rome,1.005\n", 4, '"1.005" has more than 2 decimal places'),
        (CLEAN + "3,Rome,10000\n", 4, "too large for decimal(6,2)"),
        (CLEAN + "3.7,Rome,1\n", 4, '"3.7" is not an integer'),
        (CLEAN + "9223372036854775808,Rome,1\n", 4, "too large"),
        (CLEAN + '3,"Ro\r\nme",1\n4,,1\n', 6, "city = null must not be null"),
        (CLEAN + "3,Rome\n", 4, "has 2 cells, and the header has 3"),
        (CLEAN + "3,Rome,1,50\n", 4, "has 4 cells"),
        (CLEAN + "3,Rome,1,\n", 4, "has 4 cells"),
        (CLEAN + '3,"Rome,1\n4,Bern,1\n', 4, "never closed"),
        (CLEAN + '3,"Ro"me,1\n', 4, "after a closing quote"),
        (CLEAN + "3,Ro\0me,1\n", 4, "NUL"),
        (CLEAN.encode("cp1252"), 2, "encoding"),
        (CLEAN.encode("utf-16"), 1, "encoding"),
        (CLEAN.replace("amount", "amont"), 1, "it has `amont`"),
        (CLEAN.replace("amount", "amount,Amount"), 1, "two columns"),
        ("", 1, "is empty"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(project, sqlite, text, line, said):
    project.csv_to_table(sqlite, SALE)
    project.run(CLEAN)
    answer = project.run(text, exits=17)
    assert said in answer.messages()
    assert [(d["file"], d["line"]) for d in answer["diagnostics"] if "line" in d] == [
        ("in.csv", line)
    ]
    assert sqlite.dump("target") == "1:Zürich:12.5 2:Oslo:0.75"


def test_text_stays_as_typed(project, db):
    project.csv_to_table(db, nullable(id="integer", t="string"), {"null_values": ["N/A"]})
    cells = ["01234", "NA", " a ", "\\N", "1e3", '"x""y, z"', '"a\nb"', '""', "", "N/A"]
    project.run("id,t\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    expected = ["01234", "NA", " a ", "\\N", "1e3", 'x"y, z', "a\nb", "", None, None]
    assert db.column("select t from target order by id") == expected


def test_records_across_buffers_keep_their_text_and_lines(project, db):
    project.csv_to_table(db, nullable(id="integer", t="string"))
    rows = "".join(f'{n},"{"é" * (n % 50)}""\r\n{n}"\r\n' for n in range(40_000))
    project.run("id,t\r\n" + rows + f"40000,{'x' * 1_000_000}\r\n")
    expected = sum(n % 50 + 3 + len(str(n)) for n in range(40_000)) + 1_000_000
    assert db.query("select count(*), sum(length(t)) from target") == [("40001", str(expected))]
    assert project.run("id,t\r\n" + rows + "x,y", exits=17).samples()[0]["line"] == 80_002


def test_what_was_skipped_is_reported(project, sqlite):
    project.csv_to_table(sqlite, SALE)
    said = project.run("Title\nsale_id,city,amount,note\n\n1,a,2,x\n").messages()
    assert (
        "1 row above the header; 1 empty row; columns that are not in the contract (`note`)" in said
    )


def test_a_missing_file_creates_no_database(project, sqlite):
    project.csv_to_table(sqlite, SALE)
    assert "in.csv" in project.run(exits=16).messages()
    assert not sqlite.path.exists()
