"""The table of structs: every version's definitions merged into one, with the facts that OpenAPI lacks."""

import json
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openapi import Releases, Schema, format_minors, short_name

# Definitions with a wire format of their own.
OPAQUE = {
    "Time": "time",
    "MicroTime": "time",
    "IntOrString": "intorstring",
    "Quantity": "quantity",
    "RawExtension": "any",
    "FieldsV1": "any",
    "JSON": "any",
    "JSONSchemaPropsOrArray": "any",
    "JSONSchemaPropsOrBool": "any",
    "JSONSchemaPropsOrStringArray": "any",
}
ZERO = {"bool": False, "int32": 0, "int64": 0, "string": "", "bytes": ""}


@dataclass
class Field:
    type: str
    schema: Schema
    minors: set[int] = field(default_factory=set)


Structs = dict[str, dict[str, Field]]


class Facts:
    """One table of facts about fields. A struct is named by its last parts: `PodSpec` or `apps.v1.DeploymentSpec`."""

    def __init__(self, title: str, table: dict[str, Any]) -> None:
        self.title = title
        self.entries = {
            (struct, name): fields[name] if isinstance(fields, dict) else True
            for struct, fields in table.items()
            for name in fields
        }
        self.unused = set(self.entries)

    def get(self, struct: str, name: str) -> Any:
        """The most specific entry for a field, or None."""
        parts = struct.split(".")
        for start in range(len(parts)):
            key = (".".join(parts[start:]), name)
            if key in self.entries:
                self.unused.discard(key)
                return self.entries[key]
        return None


def render(releases: Releases, roots: set[str], data: Path) -> str:
    structs: Structs = {}
    for minor in sorted(releases, reverse=True):
        seen: set[tuple[str, str]] = set()
        for root in sorted(roots & releases[minor].keys()):
            _merge(structs, releases[minor], minor, root, root, seen)

    facts = {
        title: Facts(title, table)
        for file in ("lists.toml", "defaults.toml", "zero-values.toml")
        for title, table in tomllib.loads((data / file).read_text(encoding="utf-8")).items()
    }
    lines = []
    for struct, fields in sorted(structs.items()):
        lines.append(f"@{struct}")
        for name, entry in sorted(fields.items()):
            notes = _list_notes(struct, name, entry, structs, facts) + _value_notes(struct, name, entry, structs, facts)
            lines.append(" ".join([name, entry.type, format_minors(entry.minors), *notes]))
    if unused := [f"{table.title}: {'.'.join(key)}" for table in facts.values() for key in sorted(table.unused)]:
        sys.exit("these entries match no field of a suitable type:\n  " + "\n  ".join(unused))
    return "\n".join(lines) + "\n"


def _merge(
    structs: Structs, definitions: dict[str, Schema], minor: int, source: str, target: str, seen: set[tuple[str, str]]
) -> None:
    """Adds one version's `source` to `target`. They differ where a later version renamed a field's struct."""
    if (source, target) in seen:
        return
    seen.add((source, target))
    fields = structs.setdefault(target, {})
    for name, schema in definitions[source].get("properties", {}).items():
        type_ = _type_of(schema)
        entry = fields.setdefault(name, Field(type_, schema))
        entry.minors.add(minor)
        old, new = _struct_in(type_), _struct_in(entry.type)
        if type_.removesuffix(old) != entry.type.removesuffix(new):
            sys.exit(f"{source}.{name} is {type_} in 1.{minor} and {entry.type} later")
        if old:
            _merge(structs, definitions, minor, old, new, seen)


def _type_of(schema: Schema) -> str:
    if "$ref" in schema:
        name = short_name(schema["$ref"])
        return OPAQUE.get(name.rpartition(".")[2], name)
    # A nullable type is `[TYPE, "null"]`.
    match schema["type"][0] if isinstance(schema["type"], list) else schema["type"]:
        case "array":
            return "[]" + _type_of(schema["items"])
        case "object":
            return "{}" + _type_of(schema["additionalProperties"])
        case "integer":
            return "int32" if schema["format"] == "int32" else "int64"
        case "string":
            return "bytes" if schema.get("format") == "byte" else "string"
        case "boolean":
            return "bool"
        case "number":
            return "number"
    raise ValueError(f"unknown type in {schema}")


def _struct_in(type_: str) -> str:
    return type_.lstrip("[]{}") if "." in type_ else ""


def _list_notes(struct: str, name: str, entry: Field, structs: Structs, facts: dict[str, Facts]) -> list[str]:
    if not entry.type.startswith("[]"):
        return []
    notes = []
    keys = (
        facts["keys"].get(struct, name)
        or entry.schema.get("x-kubernetes-list-map-keys")
        or entry.schema.get("x-kubernetes-patch-merge-key", "").split()
    )
    if keys and (item := _struct_in(entry.type)):
        if not structs[item].keys() >= set(keys):
            sys.exit(f"{struct}.{name}: {item} lacks one of the keys {keys}")
        notes.append("keys=" + ",".join(keys))
    if facts["sets"].get(struct, name) or entry.schema.get("x-kubernetes-list-type") == "set":
        notes.append("set")
    return notes


def _value_notes(struct: str, name: str, entry: Field, structs: Structs, facts: dict[str, Facts]) -> list[str]:
    if entry.type.endswith(".LabelSelector") and not entry.type.startswith("[]"):
        # An empty selector matches everything, and an absent one as a rule matches nothing.
        return [] if facts["empty_selector_is_default"].get(struct, name) else ["empty"]
    is_marker = entry.type in structs and not structs[entry.type]
    if facts["empty_matters"].get(struct, name) or is_marker or entry.type == "any":
        return ["empty"]
    is_plain = entry.type in ZERO and facts["zero_values"].get(struct, name)
    default = facts["defaults"].get(struct, name)
    if default is None and is_plain:
        default = ZERO[entry.type]
    return [] if default is None else ["default=" + json.dumps(default)]
