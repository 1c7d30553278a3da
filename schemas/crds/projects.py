"""Gathers each project's kinds from the packages that projects.toml pins."""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import read_kserve
import read_pydantic
import read_typescript
from embedded import Embedded
from shapes import Model, Schema


@dataclass
class Kind:
    project: str
    group: str
    name: str
    plural: str
    scope: str | None
    versions: dict[str, Schema] = field(default_factory=dict)


def collect(table: Path, cache: Path) -> list[Kind]:
    """Every kind, sorted by group and name."""
    inputs = tomllib.loads(table.read_text(encoding="utf-8"))
    embedded = Embedded(inputs["kubernetes"], cache)
    npm_pins = [pin for project in inputs["projects"].values() for pin in project["packages"] if pin.startswith("@")]
    declarations = read_typescript.Declarations(npm_pins, cache, embedded)

    def models(project: dict[str, Any]) -> Iterator[Model]:
        for pin in project["packages"]:
            if pin in npm_pins:
                yield from declarations.models(pin, project["groups"])
            elif pin.startswith("kserve=="):
                yield from read_kserve.models(pin, cache, embedded)
            else:
                yield from read_pydantic.models(pin, cache)

    kinds: dict[tuple[str, str], Kind] = {}
    for title, project in inputs["projects"].items():
        for model in models(project):
            group, version = model.api_version.split("/")
            if group in project["groups"] and model.kind in project.get("only", [model.kind]):
                plural = model.plural or _plural(model.kind)
                kind = Kind(title, group, model.kind, plural, model.scope or _scope(project, model.kind))
                kinds.setdefault((group, model.kind), kind).versions.setdefault(version, model.schema)
        found = {word for key, kind in kinds.items() if kind.project == title for word in key}
        named = {word for key in ("groups", "only", "cluster") for word in project.get(key, [])}
        if missing := named - found:
            sys.exit(f"{table.name}: no package of {title} holds {', '.join(sorted(missing))}")
    return [kinds[key] for key in sorted(kinds)]


def _plural(kind: str) -> str:
    name = kind.lower()
    return name + "es" if name.endswith(("s", "x", "ch", "sh")) else re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s"


def _scope(project: dict[str, Any], kind: str) -> str | None:
    if "cluster" not in project:
        return None
    return "Cluster" if kind in project["cluster"] else "Namespaced"
