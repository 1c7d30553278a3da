"""The subset of OpenAPI that the catalog holds. Each constructor loosens what it cannot state exactly."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

Schema = dict[str, Any]

PRESERVE = "x-kubernetes-preserve-unknown-fields"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"

ANY: Schema = {PRESERVE: True}
OPEN_OBJECT: Schema = {"type": "object", PRESERVE: True}
INT_OR_STRING: Schema = {"x-kubernetes-int-or-string": True}
STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}
BOOLEAN: Schema = {"type": "boolean"}


@dataclass(frozen=True)
class Model:
    """One version of one kind, as a package describes it."""

    api_version: str
    kind: str
    schema: Schema
    plural: str | None = None
    scope: str | None = None


def struct(properties: dict[str, Schema], *, is_open: bool = False) -> Schema:
    # Model generators write an empty type for any JSON value, not only for an object.
    if not properties:
        return ANY
    return {"type": "object", "properties": properties} | (ANY if is_open else {})


def array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def mapping(values: Schema) -> Schema:
    return ANY if values == ANY else {"type": "object", "additionalProperties": values}


def constant(value: object) -> Schema:
    scalars: dict[type, Schema] = {str: STRING, int: INTEGER, bool: BOOLEAN}
    return scalars[type(value)] | {"enum": [value]} if type(value) in scalars else ANY


def union(choices: list[Schema]) -> Schema:
    """A schema that accepts whatever any of the choices does."""
    return reduce(_either, choices) if choices else ANY


def _either(a: Schema, b: Schema) -> Schema:
    if a == b:
        return a
    if "properties" in a and "properties" in b:
        first, second = a["properties"], b["properties"]
        shared = {name: _either(first[name], second[name]) for name in first if name in second}
        return struct(first | second | shared, is_open=PRESERVE in a or PRESERVE in b)
    if "items" in a and "items" in b:
        return array(_either(a["items"], b["items"]))
    if "additionalProperties" in a and "additionalProperties" in b:
        return mapping(_either(a["additionalProperties"], b["additionalProperties"]))
    scalars = [{word: value for word, value in side.items() if word != "enum"} for side in (a, b)]
    if scalars[0] == scalars[1]:
        values = {"enum": list(dict.fromkeys(a["enum"] + b["enum"]))} if "enum" in a and "enum" in b else {}
        return scalars[0] | values
    if all(side in (INTEGER, NUMBER) for side in scalars):
        return NUMBER
    return INT_OR_STRING if all(side in (STRING, INTEGER, NUMBER, INT_OR_STRING) for side in scalars) else ANY
