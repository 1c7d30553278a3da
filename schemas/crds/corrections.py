"""Applies corrections.toml: what a project's CRDs say and its package does not."""

import sys
import tomllib
from pathlib import Path
from typing import Any

import shapes
from projects import Kind
from shapes import Schema

TYPES = {"any": shapes.ANY, "int-or-string": shapes.INT_OR_STRING, "string": shapes.STRING}


def apply(table: Path, kinds: list[Kind]) -> None:
    for project, sections in tomllib.loads(table.read_text(encoding="utf-8")).items():
        corrector = _Corrector(sections, [kind for kind in kinds if kind.project == project])
        for kind in kinds:
            if kind.project == project:
                kind.versions = {name: corrector.visit(root, f".{kind.name}") for name, root in kind.versions.items()}
        if corrector.unused:
            sys.exit(f"{table.name}: these entries of {project} change nothing: {sorted(corrector.unused)}")


class _Corrector:
    def __init__(self, sections: dict[str, dict[str, Any]], kinds: list[Kind]) -> None:
        self._roots = {f"{kind.name}/{name}": root for kind in kinds for name, root in kind.versions.items()}
        self._entries = {(section, end): value for section in sections for end, value in sections[section].items()}
        self.unused = set(self._entries)

    def visit(self, schema: Schema, path: str) -> Schema:
        schema = dict(schema)  # Schemas share their parts.
        if fields := schema.get("properties"):
            schema["properties"] = {name: self.visit(field, f"{path}.{name}") for name, field in fields.items()}
        for word, step in (("items", "[]"), ("additionalProperties", "{}")):
            if word in schema:
                schema[word] = self.visit(schema[word], path + step)
        for (section, end), value in self._entries.items():
            if path.endswith(f".{end}") and (corrected := self._correct(schema, section, value)) != schema:
                self.unused.discard((section, end))
                schema = corrected
        return schema

    def _correct(self, schema: Schema, section: str, value: Any) -> Schema:
        match section:
            case "types":
                return TYPES[value]
            case "unwrap" if value in schema.get("properties", {}):
                return dict(schema["properties"][value])
            case "borrow":
                return shapes.union([schema, self._roots[value]["properties"]["spec"]])
            case "fields" if "properties" in schema:
                return schema | {"properties": dict.fromkeys(value, shapes.ANY) | schema["properties"]}
            case "values" if "enum" in schema:
                return shapes.union([schema, *map(shapes.constant, value)])
            case "keys" if schema.get("items", {}).get("properties", {}).keys() >= set(value):
                return schema | {shapes.LIST_TYPE: "map", shapes.LIST_KEYS: value}
        return schema
