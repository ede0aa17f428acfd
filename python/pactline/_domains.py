"""The values that a Pydantic schema allows, as the type and the rules of a column.

It reads the core schema, in which every way to write a constraint has one form. Whatever is not
understood here is left to Pydantic itself, so nothing is skipped.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ._places import Mistake
from ._values import plain, to_text, type_of

Schema = Mapping[str, Any]

SCALARS = {
    "bool": "boolean",
    "int": "integer",
    "float": "float",
    "decimal": "decimal",
    "str": "string",
    "bytes": "binary",
    "date": "date",
    "time": "time",
    "datetime": "timestamp",
    "timedelta": "interval",
    "uuid": "uuid",
    "url": "string",
}
DOCUMENTS = {"any", "dict", "json", "model", "typed-dict", "dataclass", "tuple", "tagged-union"}
WRAPPERS = {"function-before", "function-after", "function-wrap", "custom-error"}

# They say how input is parsed or dumped, and allow no fewer values.
HARMLESS = {
    "type",
    "ref",
    "metadata",
    "serialization",
    "strict",
    "microseconds_precision",
    "coerce_numbers_to_str",
    "fail_fast",
    "cls",
    "sub_type",
    "missing",
}

# Portable SQL lacks these, or would let more texts pass than Pydantic's Unicode classes do.
BEYOND_PORTABLE_PATTERNS = re.compile(
    r"\(\?(?!:)|\\[pPbBzAZDW]|&&|--|~~|\[\^[^]]*\\[dw]|\[[^]]*\\S"
)
SPACES = "\\t-\\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


def portable_pattern(pattern: str) -> str:
    """With Unicode's spaces spelt out."""

    def spell(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(
                r"\\.", lambda escape: SPACES if escape[0] == "\\s" else escape[0], found[0]
            )
        return {"\\s": f"[{SPACES}]", "\\S": f"[^{SPACES}]"}.get(found[0], found[0])

    return re.sub(r"\\.|\[(?:\\.|\[:\w+:]|[^]\\])*]", spell, pattern)


@dataclass
class Domain:
    type: str = ""
    rules: dict[str, object] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    """In portable SQL, with `{}` for the column."""
    needs_python: bool = False
    takes_text: bool = False
    """For JSON: Pydantic wants it unparsed."""

    def keys(self) -> dict[str, object]:
        return {"type": self.type, **self.rules}


class DomainReader:
    def __init__(self, definitions: Mapping[str, Schema], config: Schema) -> None:
        self.definitions = definitions
        self.config = config
        self.domain = Domain()

    def read(self, schema: Schema) -> Domain:
        kind = schema["type"]
        left = {key: value for key, value in schema.items() if key not in HARMLESS}
        if kind == "definition-ref":
            return self.read(self.definitions[schema["schema_ref"]])
        if kind == "definitions":
            self.definitions = {inner["ref"]: inner for inner in schema["definitions"]}
            return self.read(schema["schema"])
        if kind in {"default", "nullable", *WRAPPERS}:
            self.domain.needs_python |= kind in WRAPPERS
            self.domain.rules |= {"nullable": True} if kind == "nullable" else {}
            return self.read(schema["schema"])
        if kind == "chain":
            self.domain.needs_python = True
            return self.read(schema["steps"][0])
        if kind == "json-or-python" and schema["json_schema"]["type"] == "any":  # JsonValue
            return self.read(schema["json_schema"])
        if kind in {"literal", "enum"}:
            self.read_choices(left.pop("expected", None) or left.pop("members"))
        elif kind in SCALARS:
            self.read_scalar(kind, left)
            self.read_width(schema.get("metadata", {}).get("pactline_bits"))
        elif kind == "list":
            self.read_list(left)
        elif kind in DOCUMENTS:
            self.read_document(kind)
        else:
            raise Mistake(
                "has no column type", "give it one of the annotations in `pactline help python`"
            )
        self.domain.needs_python |= kind != "any" and any(
            value is not None for value in left.values()
        )
        return self.domain

    def read_choices(self, choices: list[object]) -> None:
        values = [plain(choice) for choice in choices if choice is not None]
        types = {type_of(value) for value in values}
        if len(types) != 1:
            raise Mistake("has choices of several types, or none", "give them one type")
        self.domain.type = types.pop()
        self.domain.rules["values"] = [to_text(value, self.domain.type) for value in values]
        self.domain.rules |= {"nullable": True} if None in choices else {}

    def read_scalar(self, kind: str, left: dict[str, Any]) -> None:
        """It takes each constraint that it has made a rule of out of `left`."""
        domain = self.domain
        domain.type = SCALARS[kind]
        domain.needs_python |= kind.endswith("url")
        if kind == "decimal":
            self.read_digits(left)
        elif kind == "datetime" and left.get("tz_constraint") is not None:
            domain.type = "timestamp" if left["tz_constraint"] == "naive" else "timestamptz"
            if isinstance(left["tz_constraint"], str):
                del left["tz_constraint"]
        elif kind == "str":
            self.read_text(left)
        for key in ["gt", "ge", "lt", "le"]:
            if (limit := left.get(key)) is not None and self.can_hold(limit):
                domain.rules[key] = to_text(left.pop(key), domain.type)
        for key in ["min_length", "max_length"]:
            if left.get(key) is not None:
                domain.rules[key] = left.pop(key)
        if kind in {"int", "decimal"} and left.get("multiple_of"):
            domain.checks["multiple_of"] = f"{{}} % {Decimal(str(left.pop('multiple_of'))):f} = 0"
        if kind == "float":
            self.keep_out_nan(left.pop("allow_inf_nan", self.config.get("allow_inf_nan", True)))

    def read_width(self, bits: int | None) -> None:
        """The type has its own range, which needs no rule."""
        if bits is None:
            return
        self.domain.type = f"int{bits}"
        for key, limit in [("ge", -(2 ** (bits - 1))), ("le", 2 ** (bits - 1) - 1)]:
            if str(self.domain.rules.get(key)) == str(limit):
                del self.domain.rules[key]

    def can_hold(self, limit: object) -> bool:
        """A limit such as 0.5 on an integer is Pydantic's to apply."""
        if self.domain.type != "integer" and not self.domain.type.startswith("decimal"):
            return True
        digits, scale = (18, 0) if self.domain.type == "integer" else self.digits
        units = Decimal(str(limit)).scaleb(scale)
        return units.is_finite() and units == units.to_integral_value() and abs(units) < 10**digits

    def read_digits(self, left: dict[str, Any]) -> None:
        left.pop("allow_inf_nan", None)
        places = left.pop("decimal_places", None)
        self.digits = (38, 9) if places is None else (left.pop("max_digits", None) or 38, places)
        self.domain.type = "decimal" if places is None else "decimal({},{})".format(*self.digits)

    def read_text(self, left: dict[str, Any]) -> None:
        for key in ["min_length", "max_length", "strip_whitespace", "to_lower", "to_upper"]:
            if left.setdefault(key, self.config.get(f"str_{key}")) is False:
                del left[key]
        pattern = left.get("pattern")
        is_rust = left.pop("regex_engine", self.config.get("regex_engine")) != "python-re"
        if isinstance(pattern, str) and is_rust and not BEYOND_PORTABLE_PATTERNS.search(pattern):
            self.domain.rules["pattern"] = portable_pattern(left.pop("pattern"))

    def keep_out_nan(self, allows_infinity: bool) -> None:
        """SQL has NaN above every number, and Python has it fail every comparison."""
        rules = self.domain.rules
        self.domain.needs_python |= not allows_infinity and bool(
            {"inf", "-inf"} & {*map(str, rules.values())}
        )
        if not allows_infinity and not rules.keys() & {"gt", "ge"}:
            rules["gt"] = "-Infinity"
        if rules.keys() & {"gt", "ge"} and not rules.keys() & {"lt", "le"}:
            rules["le" if allows_infinity else "lt"] = "Infinity"

    def read_list(self, left: dict[str, Any]) -> None:
        items = left.pop("items_schema", {"type": "any"})
        element = DomainReader(self.definitions, self.config).read(items)
        if element.type == "json" or element.type.startswith("array"):
            self.domain.type = "json"
            self.domain.needs_python = True
            return
        is_narrow = element.type in {"int16", "int32"}
        self.domain.type = f"array<{'integer' if is_narrow else element.type}>"
        self.domain.needs_python |= is_narrow
        if not element.rules.pop("nullable", False):
            self.domain.checks["elements"] = "array_position({}, null) is null"
        self.domain.needs_python |= bool(element.needs_python or element.rules or element.checks)
        for key, comparison in [("min_length", ">="), ("max_length", "<=")]:
            if left.get(key) is not None:
                self.domain.checks[key] = f"cardinality({{}}) {comparison} {left.pop(key)}"

    def read_document(self, kind: str) -> None:
        self.domain.type = "json"
        self.domain.takes_text = kind == "json"
        self.domain.needs_python |= kind not in {"any", "json"}
        self.domain.rules |= {"nullable": True} if kind == "any" else {}


def domain_of(schema: Schema) -> Domain:
    return DomainReader({}, {}).read(schema)
