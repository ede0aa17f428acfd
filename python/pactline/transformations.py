"""A transformation is a typed interface. Its implementations are registered apart from it."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel

from ._places import Place, annotations_of, here
from .nodes import Step

Row = TypeVar("Row", bound=BaseModel)
Value = TypeVar("Value")
Body = TypeVar("Body", bound=Callable[..., object] | str | Mapping[str, str])

FRAME_ENGINES = ["polars", "pandas", "local"]
KINDS = ["sql", "sql-raw", *FRAME_ENGINES]
IS_PARAMETER = object()


class Input(Generic[Row]):
    """Rows that a transformation reads."""


class Output(Generic[Row]):
    """Rows that it gives."""


Parameter = Annotated[Value, IS_PARAMETER]
"""A value that a step is given. The attribute's own value is its default."""


@dataclass
class Ports:
    inputs: dict[str, type[BaseModel]] = field(default_factory=dict)
    outputs: dict[str, type[BaseModel]] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    """Their annotations."""

    def add(self, name: str, annotation: Any) -> None:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if (
            origin in {Input, Output}
            and isinstance(arguments[0], type)
            and issubclass(arguments[0], BaseModel)
        ):
            (self.inputs if origin is Input else self.outputs)[name] = arguments[0]
        elif any(argument is IS_PARAMETER for argument in arguments):
            self.parameters[name] = annotation
        elif origin is not ClassVar:
            raise TypeError(
                f"`{name}` must be an Input[Model], an Output[Model] or a Parameter[type]"
            )

    def require_known(self, names: Collection[str], owner: str) -> None:
        known = [*self.inputs, *self.parameters]
        for name in names:
            if name not in known:
                raise TypeError(
                    f"{owner} has no input or parameter `{name}`, only: {', '.join(known)}"
                )


@dataclass(frozen=True)
class Implementation:
    body: Any
    at: Place

    def call(self, arguments: Mapping[str, Callable[[], object]]) -> Any:
        """It gets only the arguments that it names, so only those are made."""
        if not callable(self.body):
            return self.body
        wanted = inspect.signature(self.body).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
        return self.body(
            **{name: make() for name, make in arguments.items() if takes_all or name in wanted}
        )


class Transformation:
    """Its annotations are its inputs, its parameters and its outputs."""

    _at: ClassVar[Place]
    _ports: ClassVar[Ports] = Ports()
    _implementations: ClassVar[dict[str, Implementation]]
    _raw_sql: ClassVar[dict[str, Implementation]]

    def __init_subclass__(cls) -> None:
        cls._at = here()
        inherited = cls._ports
        cls._ports = Ports(
            dict(inherited.inputs), dict(inherited.outputs), dict(inherited.parameters)
        )
        for name, annotation in annotations_of(cls).items():
            if name in vars(Transformation):
                raise TypeError(f"`{name}` is a method of every transformation: use another name")
            cls._ports.add(name, annotation)
        cls._implementations = {}
        cls._raw_sql = {}

    @classmethod
    def step(cls, /, **given: object) -> Step:
        """A node. Each input takes a node or a step's output, and each parameter a value."""
        cls._ports.require_known(given, cls.__name__)
        return Step(cls, given)

    @classmethod
    def implementation(
        cls,
        kind: Literal["sql", "sql-raw", "polars", "pandas", "local"],
        *,
        dialects: Collection[str] = (),
    ) -> Callable[[Body], Body]:
        """Registers a function, or for SQL just its text. A later one of a kind replaces an earlier.

        The function takes inputs and parameters by name. With several outputs it returns a dict.
        """
        if kind not in KINDS:
            raise ValueError(
                f"there is no kind of implementation `{kind}`, only: {', '.join(KINDS)}"
            )
        if bool(dialects) != (kind == "sql-raw"):
            raise ValueError('"sql-raw" needs `dialects`, and no other kind takes them')
        at = here()

        def register(body: Body) -> Body:
            if callable(body):
                wanted = inspect.signature(body).parameters.values()
                known = [*cls._ports.inputs, *cls._ports.parameters]
                # One with a default is the function's own, unless it looks like a slip.
                needed = [
                    p.name
                    for p in wanted
                    if p.kind is not p.VAR_KEYWORD
                    and (p.default is p.empty or get_close_matches(p.name, known, cutoff=0.85))
                ]
                cls._ports.require_known(needed, cls.__name__)
            if inspect.iscoroutinefunction(body) or (kind in FRAME_ENGINES and not callable(body)):
                raise TypeError(f'a "{kind}" implementation must be a plain function')
            for dialect in [dialects] if isinstance(dialects, str) else dialects:
                cls._raw_sql[dialect] = Implementation(body, at)
            if not dialects:
                cls._implementations[kind] = Implementation(body, at)
            return body

        return register
