"""Reads the OpenAPI client classes of KServe's Python SDK."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import packages
import shapes
from embedded import Embedded
from shapes import Model, Schema

GROUP = "serving.kserve.io"
NAMES = {
    "ResourceQuantity": shapes.INT_OR_STRING,
    "V1ObjectMeta": shapes.OPEN_OBJECT,
    "bool": shapes.BOOLEAN,
    "float": shapes.NUMBER,
    "int": shapes.INTEGER,
    "str": shapes.STRING,
}


def models(pin: str, cache: Path, embedded: Embedded) -> Iterator[Model]:
    # Only KServe's own classes: those for Knative's URL and time describe the Go struct, not the string it becomes.
    files = packages.wheel(pin, cache, r"^kserve/models/v\d+(alpha|beta)\d+_\w+\.py$")
    classes = {name: fields for text in files.values() for name, fields in _classes(text)}

    def convert(name: str, within: tuple[str, ...]) -> Schema:
        if match := re.fullmatch(r"list\[(.+)\]", name):
            return shapes.array(convert(match[1], within))
        if match := re.fullmatch(r"dict\(str, (.+)\)", name):
            return shapes.mapping(convert(match[1], within))
        if name in classes and name not in within:
            return shapes.struct({field: convert(of, (*within, name)) for field, of in classes[name].items()})
        return NAMES.get(name) or embedded.find(re.sub(r"^K8sIo", "IoK8s", re.sub(r"^V1", "IoK8sApiCoreV1", name)))

    for name, fields in classes.items():
        if {"apiVersion", "kind", "spec"} <= fields.keys() and (match := re.fullmatch(r"(V\d+[a-z]+\d+)(\w+)", name)):
            yield Model(f"{GROUP}/{match[1].lower()}", match[2], convert(name, ()))


def _classes(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each class's name, and the type of each of its JSON fields."""
    for definition in ast.parse(text).body:
        if isinstance(definition, ast.ClassDef):
            tables = {
                ast.unparse(statement.targets[0]): ast.literal_eval(statement.value)
                for statement in definition.body
                if isinstance(statement, ast.Assign)
            }
            yield definition.name, {tables["attribute_map"][key]: of for key, of in tables["openapi_types"].items()}
