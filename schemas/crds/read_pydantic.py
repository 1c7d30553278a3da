"""Reads the Pydantic classes of PyPI's cloudcoil-models-* packages, which are generated from CRDs."""

import ast
from collections.abc import Iterator
from pathlib import Path

import packages
import shapes
from shapes import Model, Schema

NAMES = {
    "AwareDatetime": shapes.STRING,
    "Base64Str": shapes.STRING,
    "ObjectMeta": shapes.OPEN_OBJECT,
    "bool": shapes.BOOLEAN,
    "float": shapes.NUMBER,
    "int": shapes.INTEGER,
    "str": shapes.STRING,
}


def models(pin: str, cache: Path) -> Iterator[Model]:
    for text in packages.wheel(pin, cache, r"/v\d\w*\.py$").values():
        yield from _Module(text).models()


class _Module:
    def __init__(self, text: str) -> None:
        self._classes: dict[str, ast.ClassDef] = {}
        self._aliases: dict[str, ast.expr] = {}
        for statement in ast.parse(text).body:
            match statement:
                case ast.ClassDef(name):
                    self._classes[name] = statement
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name("TypeAliasType"), [_, value])):
                    self._aliases[name] = value

    def models(self) -> Iterator[Model]:
        for name, definition in self._classes.items():
            for statement in definition.body:
                match statement:
                    case ast.AnnAssign(ast.Name("__cloudcoil_api__"), _, ast.Dict() as value):
                        api, schema = ast.literal_eval(value), self._named(name, ())
                        (api_version,), (kind,) = (schema["properties"][key]["enum"] for key in ("apiVersion", "kind"))
                        yield Model(api_version, kind, schema, api["plural"], api["scope"])

    def _named(self, name: str, within: tuple[str, ...]) -> Schema:
        if name in within:
            return shapes.ANY
        if name in self._classes:
            return self._class(self._classes[name], (*within, name))
        if name in self._aliases:
            return self._type(self._aliases[name], (*within, name))
        return NAMES.get(name, shapes.ANY)

    def _class(self, definition: ast.ClassDef, within: tuple[str, ...]) -> Schema:
        is_wrapper = ast.unparse(definition.bases[0]).startswith("RootModel")
        properties, is_open = {}, False
        for statement in definition.body:
            match statement:
                case ast.AnnAssign(ast.Name("root"), annotation) if is_wrapper:
                    return self._type(annotation, within)
                case ast.AnnAssign(ast.Name(name), annotation) if not name.startswith("__"):
                    properties[_keyword(statement, "alias") or name] = self._type(annotation, within)
                case ast.Assign([ast.Name("model_config")]):
                    is_open = _keyword(statement, "extra") == "allow"
        return shapes.struct(properties, is_open=is_open)

    def _type(self, node: ast.expr, within: tuple[str, ...]) -> Schema:
        match node:
            case ast.Name(name):
                return self._named(name, within)
            case ast.BinOp(left, ast.BitOr(), right):
                return shapes.union([self._type(side, within) for side in (left, right) if not _is_none(side)])
            case ast.Subscript(ast.Name("Annotated"), ast.Tuple([inner, *_])):
                return self._type(inner, within)
            case ast.Subscript(ast.Name("list"), items):
                return shapes.array(self._type(items, within))
            case ast.Subscript(ast.Name("dict"), ast.Tuple([_, values])):
                return shapes.mapping(self._type(values, within))
            case ast.Subscript(ast.Name("Literal"), values):
                choices = values.elts if isinstance(values, ast.Tuple) else [values]
                return shapes.union([shapes.constant(ast.literal_eval(one)) for one in choices if not _is_none(one)])
        return shapes.ANY


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _keyword(statement: ast.stmt, name: str) -> str | None:
    found = (node.value for node in ast.walk(statement) if isinstance(node, ast.keyword) and node.arg == name)
    return next((str(ast.literal_eval(value)) for value in found), None)
