"""Contracts are Pydantic models."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypedDict

from pydantic import BaseModel

from ._places import Place, here


class ContractConfig(TypedDict, total=False):
    """What a contract says beyond its fields. A subclass inherits all but `name`, and adds to its rules."""

    name: str
    key: Sequence[str]
    unique: Sequence[str]
    """Columns that are each unique."""
    checks: Mapping[str, str]
    """Conditions on one row, in portable SQL, by name. Only false fails one."""
    min_rows: int
    version: str


class DataContractModel(BaseModel):
    """One row of a dataset. Its constraints are checked in SQL, and its validators in Python."""

    contract_config: ClassVar[ContractConfig] = {}
    __written_at__: ClassVar[Place]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        cls.__written_at__ = here()
