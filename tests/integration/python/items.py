"""What the tests of the Python package share."""

from typing import Annotated

import pytest
from pydantic import Field

from pactline import (
    DataContractModel,
    Extract,
    Input,
    Load,
    Memory,
    Output,
    PactlineError,
    Parameter,
    Pipeline,
    Profile,
    Transformation,
)


class Item(DataContractModel):
    contract_config = {"key": ["id"]}

    id: Annotated[int, Field(gt=0)]
    name: str


def copying(model, **options):
    """From the asset `in` to the asset `out`."""

    class Copy(Pipeline):
        given = Extract("in", model, **options)
        out = Load(given, "out")

    return Copy


def renaming(model=Item, **implementations):
    """The same through a transformation, which has these."""

    class Rename(Transformation):
        items: Input[model]
        suffix: Parameter[str] = "!"
        result: Output[model]

    for kind, body in implementations.items():
        Rename.implementation(kind)(body)

    class Renaming(Pipeline):
        given: Extract[model] = Extract(asset="in")
        renamed = Rename.step(items=given)
        out = Load(input=renamed.result, asset="out")

    return Renaming


def table(name, mode=None):
    return {"resource": "db", "table": name, "write_mode": mode, "decimals": mode and "text"}


def on(db, source=None, **settings):
    """From the table `given`, or else `source`, to the table `target`."""
    assets = {"in": table("given") if source is None else source, "out": table("target", "replace")}
    return Profile(resources={"db": {"url": db.url}}, assets=assets, **settings)


def in_memory(rows, **settings):
    return Profile(assets={"in": rows, "out": Memory()}, **settings)


def fill(db, rows="(1, 'a'), (2, 'b')"):
    db.run(f"create table given (id bigint, name text); insert into given values {rows}")


def failure(work, *arguments, **options):
    with pytest.raises(PactlineError) as caught:
        work(*arguments, **options)
    return caught.value
