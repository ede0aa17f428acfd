"""Pydantic's types and constraints as rules, and its validators as fallbacks."""

import enum
import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import pandas as pd
import pytest
from items import Item, copying, failure, fill, in_memory, on, renaming, table
from pydantic import (
    UUID4,
    AfterValidator,
    AnyUrl,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    Json,
    JsonValue,
    PastDate,
    PlainValidator,
    PositiveInt,
    SecretStr,
    StringConstraints,
    create_model,
    field_validator,
    model_validator,
)

from pactline import DataContractModel, Extract, ForeignKey, Load, Memory, Pipeline, Profile


class Colour(enum.Enum):
    RED = "red"


class Address(BaseModel):
    city: str


class Everything(DataContractModel):
    id: int
    big: int | None
    real: float | None
    money: Annotated[Decimal, Field(max_digits=38, decimal_places=9)] | None
    text: str | None
    flag: bool | None
    raw: bytes | None
    day: date | None
    clock: time | None
    local: datetime | None
    instant: AwareDatetime | None
    wait: timedelta | None
    uuid: UUID | None
    colour: Colour | None
    numbers: list[int | None] | None
    days: list[date] | None
    document: Any


SPECIMENS = [
    Everything(
        id=1,
        big=2**63 - 1,
        real=0.1,
        money=Decimal("-99999999999999999999999999999.999999999"),
        text="it's 🦆",
        flag=False,
        raw=b"\0\xff",
        day=date(1, 1, 1),
        clock=time(23, 59, 59, 1),
        local=datetime(2024, 3, 31, 2, 30),
        instant=datetime(2024, 2, 29, 13, 0, 0, 7, timezone(timedelta(hours=5, minutes=45))),
        wait=timedelta(days=-3, microseconds=1),
        uuid=UUID(int=7),
        colour=Colour.RED,
        numbers=[1, None],
        days=[date(2024, 2, 29)],
        document={"a": [1, None]},
    ),
    Everything(id=2, **dict.fromkeys(list(Everything.model_fields)[1:])),
]


def by_id(rows):
    return sorted(rows.to_models(), key=lambda row: row.id)


def test_each_type_comes_back_from_a_table(db):
    assert by_id(copying(Everything).run(on(db, SPECIMENS)).outputs["out"]) == SPECIMENS


@pytest.mark.parametrize("engine", ["polars", "pandas", "local"])
@pytest.mark.parametrize("rows", [SPECIMENS, []], ids=["some", "none"])
def test_each_type_crosses_a_function(engine, rows):
    pipeline = renaming(Everything, **{engine: lambda items: items})
    assert by_id(pipeline.run(in_memory(rows)).outputs["out"]) == rows


@pytest.mark.parametrize("convert", ["to_polars", "to_pandas"])
def test_a_frame_is_a_result_and_a_source(convert):
    rows = copying(Everything).run(in_memory(SPECIMENS)).outputs["out"]
    assert copying(Everything).run(in_memory(getattr(rows, convert)())).outputs["out"] == rows


def one_column(annotation):
    return create_model("Row", __base__=DataContractModel, id=int, x=annotation)


IN_SQL = {
    "x.gt": (PositiveInt, 1, 0),
    "x.le": (Annotated[Decimal, Field(le=Decimal("1.5"))] | None, Decimal("1.50"), Decimal("1.51")),
    "x.ge": (Annotated[date, Field(ge=date(2024, 1, 1))], date(2024, 1, 1), date(2023, 12, 31)),
    "x.lt": (
        Annotated[AwareDatetime, Field(lt=datetime(2024, 1, 1, tzinfo=UTC))],
        datetime(2023, 1, 1, tzinfo=UTC),
        datetime(2024, 1, 1, tzinfo=UTC),
    ),
    "x.values": (Literal["paid", None], None, "Paid"),
    "x.not_null": (str, "", None),
    "x.pattern": (Annotated[str, Field(pattern=r"^(?:\d{2})+$")], "12", "123"),
    "x.max_length": (Annotated[str, StringConstraints(max_length=2)], "éé", "abc"),
    "x_multiple_of": (
        Annotated[Decimal, Field(multiple_of=Decimal("0.05"))],
        Decimal("1.15"),
        Decimal("1.16"),
    ),
}


@pytest.mark.parametrize("rule", IN_SQL)
def test_a_constraint_runs_in_the_database(db, rule):
    annotation, good, bad = IN_SQL[rule]
    example = bad if good is None else good
    loose = one_column((AwareDatetime if isinstance(example, datetime) else type(example)) | None)
    given = [{"id": 1, "x": good}, {"id": 2, "x": bad}]
    copying(loose).run(on(db, given).with_bindings({"out": table("given", "replace")}))
    error = failure(copying(one_column(annotation)).run, on(db, sql_pushdown="required"))
    assert error.diagnostics[0].rules == {rule: 1}


def is_even(number):
    assert number % 2 == 0, "it is odd"
    return number


ELSEWHERE = {
    "nan": (Annotated[float, Field(ge=0)], float("inf"), float("nan")),
    "infinity": (FiniteFloat, 1.5, float("inf")),
    "a zone": (datetime, datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)),
    "no zone": (AwareDatetime, datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1)),
    "places": (Annotated[Decimal, Field(decimal_places=2)], Decimal("1.50"), Decimal("1.505")),
    "digits": (Annotated[Decimal, Field(max_digits=3)], Decimal("1.25"), Decimal("12.25")),
    "64 bits": (int, -(2**63), 2**63),
    "a fractional limit": (
        Annotated[Decimal, Field(decimal_places=1, gt=Decimal("0.15"))],
        Decimal("0.2"),
        Decimal("0.1"),
    ),
    "a null element": (list[int], [1], [1, None]),
    "a short list": (Annotated[list[int], Field(min_length=1)], [1], []),
    "an element": (list[PositiveInt], [1], [0]),
    "a function": (Annotated[int, AfterValidator(is_even)], 2, 3),
    "the past": (PastDate, date(2000, 1, 1), date(9999, 1, 1)),
    "a version": (UUID4, UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), UUID(int=1)),
    "a url": (AnyUrl, "https://example.com", "nowhere"),
    "flags": (Annotated[str, Field(pattern=re.compile("^a(?!b)", re.I))], "A", "AB"),
    "a unicode space": (Annotated[str, Field(pattern=r"^\S[^\s]+$")], "ab", "a\xa0"),
    "a unicode digit": (Annotated[str, Field(pattern=r"^\D$")], "a", "٣"),
    "an infinite limit": (Annotated[FiniteFloat, Field(le=float("inf"))], 1.0, float("inf")),
    "a model": (Address, {"city": "Rome"}, {"town": "Rome"}),
    "a dict": (dict[str, int], {"a": 1}, {"a": "b"}),
    "typed json": (Json[list[int]], [1], ["a"]),
    "any json": (JsonValue, [1], None),
}


@pytest.mark.parametrize("name", ELSEWHERE)
def test_no_constraint_is_skipped(name):
    annotation, good, bad = ELSEWHERE[name]
    pipeline = copying(one_column(annotation), on_invalid="reject")
    rows = pipeline.run(in_memory([{"id": 1, "x": good}, {"id": 2, "x": bad}])).outputs["out"]
    assert [row[0] for row in rows.to_tuples()] == ([1, 2] if name == "any json" else [1])


class Palindrome(Item):
    @model_validator(mode="after")
    def reads_both_ways(self):
        if self.name == "boom":
            raise KeyError("no such bank")
        assert self.name == self.name[::-1], "it reads only one way"
        return self


def test_a_validator_fetches_the_rows_and_the_plan_says_so(db):
    fill(db, "(1, 'otto'), (2, 'ab')")
    assert "`pydantic`" in copying(Palindrome).plan(on(db)).fallbacks[0]["reason"]
    assert "it reads only one way" in str(failure(copying(Palindrome).run, on(db)))
    assert (
        failure(copying(Palindrome).plan, on(db, sql_pushdown="required"))
        .diagnostics[0]
        .code.startswith("PMPLAN")
    )
    copying(Palindrome, on_invalid="reject").run(on(db))
    assert db.dump("target") == "1:otto"


def test_a_validator_names_the_line_in_any_batch(tmp_path):
    lines = [f"{id},{'ab' if id == 4000 else 'a'}" for id in range(1, 5000)]
    (tmp_path / "in.csv").write_text("\n".join(["id,name", *lines]))
    assert "in.csv:4001" in str(
        failure(copying(Palindrome).run, in_memory({"path": tmp_path / "in.csv"}))
    )


def test_a_validator_that_raises_fails_the_run():
    error = failure(
        copying(Palindrome, on_invalid="reject").run, in_memory([{"id": 1, "name": "boom"}])
    )
    assert isinstance(error.__cause__, KeyError)


class Lowered(Item):
    @field_validator("name")
    @classmethod
    def lower(cls, name):
        return name.lower()


class Stripped(Item):
    model_config = ConfigDict(str_strip_whitespace=True)


@pytest.mark.parametrize("model", [Lowered, Stripped])
def test_a_validator_may_not_change_a_value(model):
    assert len(copying(model).run(in_memory([{"id": 1, "name": "a"}])).outputs["out"]) == 1
    error = failure(copying(model, on_invalid="reject").run, in_memory([{"id": 1, "name": "A "}]))
    assert "changes a value of `name`" in str(error)


def test_an_alias_names_the_column():
    class Aliased(DataContractModel):
        contract_config = {"key": "number"}
        number: Annotated[int, Field(alias='Order "No" {}', multiple_of=2)]

    rows = copying(Aliased).run(in_memory([Aliased(**{'Order "No" {}': 2})])).outputs["out"]
    assert (rows.columns, rows.to_models()[0].number) == (['Order "No" {}'], 2)


def test_a_subclass_adds_to_the_checks():
    class Low(Item):
        contract_config = {"checks": {"low": "id < 10"}}

    class Narrow(Low):
        contract_config = {"checks": {"high": "id > 5"}}

    error = failure(
        copying(Narrow).run, in_memory([{"id": id, "name": "a"} for id in [1, 7, 7, 11]])
    )
    assert error.diagnostics[0].rules == {"low": 1, "high": 1, "key": 2}


def test_no_number_is_rounded_on_its_way_to_a_float():
    assert "without changing it" in str(
        failure(copying(one_column(float)).run, in_memory([{"id": 1, "x": 2**53 + 1}]))
    )
    given = pd.DataFrame({"id": [1], "x": ["[0.12345678901234567890123]"]})
    pipeline = renaming(one_column(Any), local=lambda items: items)
    assert "more digits than a float keeps" in str(failure(pipeline.run, in_memory(given)))


def test_keys_and_foreign_keys_hold():
    class Child(DataContractModel):
        contract_config = {"unique": ["parent"]}
        parent: int

    class Family(Pipeline):
        parents = Extract("parents", Item)
        children = Extract(
            "in",
            Child,
            on_invalid="quarantine",
            quarantine="bad",
            references=[ForeignKey(["parent"], parents)],
        )
        out = Load(children, "out")

    bad = Memory()
    parents = [Item(id=1, name="a"), Item(id=2, name="b")]
    profile = in_memory([{"parent": n} for n in [1, 2, 2, 3]]).with_bindings(
        {"parents": parents, "bad": bad}
    )
    assert Family.run(profile).outputs["out"].to_tuples() == [(1,)]
    assert sorted(row["_rule"] for row in bad.table.to_dicts()) == [
        "parent.references.parents",
        "parent.unique",
        "parent.unique",
    ]


@pytest.mark.parametrize(
    ("annotation", "says"),
    [
        *[
            (other, "`Row.x` has no column type")
            for other in [int | str, SecretStr, set[int], Annotated[int, PlainValidator(int)]]
        ],
        (Literal[1, "a"], "choices of several types"),
    ],
)
def test_a_field_with_no_column_type_is_a_mistake(annotation, says):
    assert says in copying(one_column(annotation)).validate().diagnostics[0].message


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ({"id": 1}, "a row has no `name`"),
        ({"id": 1, "name": 7}, "in `name`"),
        ({"id": 1, "name": object()}, "in `name`"),
        ({"id": 1, "name": pd.NA}, "name.not_null"),
        ({"id": 1.5, "name": "a"}, "id.type"),
    ],
)
def test_a_wrong_row_in_a_list_is_refused(row, says):
    assert says in str(failure(copying(Item).run, Profile(assets={"in": [row], "out": Memory()})))
