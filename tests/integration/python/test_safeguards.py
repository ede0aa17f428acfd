"""Empty sources, narrow integers, renamed and extra columns, and rows that `fetch` leaves out."""

import json
import warnings
from decimal import Decimal
from typing import Annotated

import pyarrow as pa
import pytest
from items import Item, copying, failure, in_memory, on, renaming
from pydantic import AnyUrl, BaseModel, ConfigDict, Field, ValidationError

from pactline import (
    DataContractModel,
    Extract,
    Int16,
    Int32,
    PactlineWarning,
    Pipeline,
    SqlStep,
)

ROWS = [{"id": 1, "name": "a"}]
FORMS = pytest.mark.parametrize("form", [list, pa.Table.from_pylist], ids=["dicts", "frame"])


def fetched(model, rows):
    return pa.table(copying(model).fetch("given", in_memory(rows))).to_pylist()


@pytest.mark.parametrize("empty", [[], pa.Table.from_pylist(ROWS)[:0]], ids=["list", "frame"])
def test_no_rows_empty_a_table_only_if_that_is_allowed(sqlite, empty):
    copying(Item).run(on(sqlite, ROWS))
    for source in [empty, {"rows": empty}, {"rows": empty, "allow_empty": False}]:
        assert "allow_empty" in str(failure(copying(Item).run, on(sqlite, source)))
        assert sqlite.dump("target") == "1:a"
    copying(Item).run(on(sqlite, {"rows": empty, "allow_empty": True}))
    assert sqlite.dump("target") == ""


@pytest.mark.parametrize(
    "source",
    [{"rows": ROWS, "allow_empty": "no"}, {"rows": ROWS, "where": "id > 1"}, {"rows": "in.csv"}],
    ids=["text", "key", "path"],
)
def test_a_mistake_in_the_long_form(sqlite, source):
    assert "`rows`" in str(failure(copying(Item).run, on(sqlite, source)))


class Sizes(DataContractModel):
    a: Int16
    b: Int32 | None = None
    c: Annotated[Int16, Field(gt=0, le=100)] = 1
    d: list[Int16] = []


def test_narrow_integers_are_stored_narrow(postgres):
    copying(Sizes).run(on(postgres, [Sizes(a=-32768, b=2**31 - 1)]))
    assert postgres.query("select pg_typeof(a), pg_typeof(b), pg_typeof(c), a, b from target") == [
        ("smallint", "integer", "smallint", "-32768", "2147483647")
    ]


@pytest.mark.parametrize(
    "wrong", [{"a": 32768}, {"b": -(2**31) - 1}, {"c": 0}, {"c": 101}, {"d": [32768]}], ids=str
)
def test_pydantic_and_the_pipeline_refuse_the_same_integers(wrong):
    row = {"a": 1, "b": 1, "c": 1, "d": [1]} | wrong
    with pytest.raises(ValidationError):
        Sizes(**row)
    assert "PMDATA101" in str(failure(fetched, Sizes, [row]))


class Swapped(DataContractModel):
    contract_config = {"read_from": {"a": "b", "b": "a"}}

    a: str
    b: str


@FORMS
def test_read_from_names_the_columns_of_the_source(form):
    assert fetched(Swapped, form([{"a": "x", "b": "y"}])) == [{"a": "y", "b": "x"}]


def test_read_from_does_not_apply_to_an_instance_of_the_model():
    assert fetched(Swapped, [Swapped(a="x", b="y")]) == [{"a": "x", "b": "y"}]


def test_read_from_is_inherited_and_takes_positions(tmp_path):
    class Labelled(Swapped):
        contract_config = {"read_from": {"label": 1}}

        label: str

    (tmp_path / "in.csv").write_text(",a,b\nz,x,y\n")
    rows = fetched(Labelled, {"path": str(tmp_path / "in.csv")})
    assert rows == [{"a": "y", "b": "x", "label": "z"}]


def test_read_from_does_not_apply_to_what_a_function_returns(sqlite):
    def same(items: list[Swapped], suffix: str) -> list[Swapped]:
        return items

    renaming(Swapped, local=same).run(on(sqlite, [{"a": "x", "b": "y"}]))
    assert sqlite.dump("target") == "y:x"


def test_two_extracts_of_one_list_each_find_their_columns():
    class Plain(DataContractModel):
        a: str

    class Both(Pipeline):
        plain = Extract("in", Plain)
        swapped = Extract("in", Swapped)
        both = SqlStep("select plain.a as p, swapped.a as s from plain, swapped")

    rows = Both.fetch("both", in_memory([{"a": "x", "b": "y"}]))
    assert pa.table(rows).to_pylist() == [{"p": "x", "s": "y"}]


class Closed(Item):
    model_config = ConfigDict(extra="forbid")


@FORMS
def test_a_model_that_forbids_extras_refuses_them_in_a_source(form):
    wider = form([ROWS[0] | {"more": 1}])
    assert fetched(Closed, form(ROWS)) == fetched(Item, wider) == ROWS
    with pytest.raises(Exception, match="`more`"):
        fetched(Closed, wider)


@FORMS
def test_a_model_that_forbids_extras_refuses_them_from_a_function(sqlite, form):
    def widen(items: list[Closed], suffix: str):
        return form([ROWS[0] | {"more": 1}])

    with pytest.raises(Exception, match="`more`"):
        renaming(Closed, local=widen).run(on(sqlite, ROWS))
    assert sqlite.tables() == []


def test_fetch_warns_its_caller_of_rejected_rows():
    pipeline = copying(Item, on_invalid="reject")
    with pytest.warns(PactlineWarning, match="1 row") as caught:
        rows = pipeline.fetch("given", in_memory([*ROWS, {"id": 0, "name": "b"}]))
    assert pa.table(rows).to_pylist() == ROWS
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pipeline.fetch("given", in_memory(ROWS))


def test_a_bare_decimal_becomes_text_only_through_trim_scale():
    class Price(DataContractModel):
        n: Decimal

    def as_text(expression):
        class Texts(Pipeline):
            given = Extract("in", Price)
            texts = SqlStep(f"select {expression}::text as t from given")

        return pa.table(Texts.fetch("texts", in_memory([Price(n="19.99")]))).to_pylist()

    assert as_text("trim_scale(n)") == [{"t": "19.99"}]
    assert "trim_scale" in str(failure(as_text, "n"))


def test_a_narrow_integer_keeps_its_other_rules():
    class Limited(DataContractModel):
        a: Int16 = Field(gt=0)
        b: Annotated[Int32 | None, Field(lt=5)]

    assert fetched(Limited, [{"a": 1, "b": None}]) == [{"a": 1, "b": None}]
    for row in [{"a": 0, "b": 1}, {"a": 1, "b": 5}, {"a": 40000, "b": 1}]:
        assert "PMDATA101" in str(failure(fetched, Limited, [row]))


class Tag(BaseModel):
    name: str


class Page(DataContractModel):
    url: AnyUrl
    tag: Tag
    tags: list[Tag]


def passed_through(change):
    def rebuild(items, suffix):
        return [Page(url=page.url, tag=change(page.tag), tags=page.tags) for page in items]

    tags = [{"name": "a", "more": number} for number in (1, 2)]
    rows = [{"url": "HTTP://Example.com", "tag": tag, "tags": [tag]} for tag in tags]
    fetched = renaming(Page, local=rebuild).fetch("renamed", in_memory(rows)).to_tuples()
    return [(url, json.loads(tag), json.loads(tags)) for url, tag, tags in fetched]


def test_a_local_function_passes_on_urls_and_nested_keys_as_they_were():
    tags = [{"name": "a", "more": 1}, {"name": "a", "more": 2}]
    assert passed_through(lambda tag: tag) == [("HTTP://Example.com", tag, [tag]) for tag in tags]


def test_a_nested_model_that_is_changed_in_place_is_written_anew():
    def rename(tag):
        tag.name = "b"
        return tag

    assert [row[1] for row in passed_through(rename)] == [{"name": "b"}] * 2
