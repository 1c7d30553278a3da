"""Reads the TypeScript declarations of npm's @kubernetes-models/* packages."""

import json
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import packages
import shapes
from embedded import Embedded
from shapes import Model, Schema

TOKEN = re.compile(r'/\*.*?\*/|("(?:[^"\\]|\\.)*"|-?\w+|\S)', re.DOTALL)
IMPORT = re.compile(r'^import \{ (\w+) \} from "(.+?)(?:\.js)?";', re.MULTILINE)
DECLARATION = re.compile(r"^export (?:interface|type) I\w+", re.MULTILINE)
RESOURCE = re.compile(r'^    "apiVersion": "([^"]+/[^"]+)";$.*?^    "kind": "(\w+)";$', re.MULTILINE | re.DOTALL)
KUBERNETES = ("kubernetes-models/", "@kubernetes-models/apimachinery/")
SCALARS = {"boolean": shapes.BOOLEAN, "number": shapes.NUMBER, "string": shapes.STRING}


class Declarations:
    """The files of several packages, since one may import from another. Each file declares one type."""

    def __init__(self, pins: list[str], cache: Path, embedded: Embedded) -> None:
        self._embedded = embedded
        self._files: packages.Files = {}
        for pin in pins:
            self._files |= packages.npm(pin, cache, r"^package/(?!_schemas/).*\.d\.ts$")

    def models(self, pin: str, groups: list[str]) -> Iterator[Model]:
        package = pin.rsplit("@", 1)[0] + "/"
        for path, text in sorted(self._files.items()):
            if path.startswith(package) and "static kind:" in text and (match := RESOURCE.search(text)):
                api_version, kind = match.groups()
                if api_version.split("/")[0] in groups and not kind.endswith("List"):
                    yield Model(api_version, kind, self._declared(path, ()))

    def imported(self, name: str, within: tuple[str, ...]) -> Schema:
        """The type that the last file of `within` imports as `name`."""
        source = dict(IMPORT.findall(self._files[within[-1]])).get(name, "")
        if source.startswith(KUBERNETES):
            return self._embedded.find(name.removeprefix("I"))
        if source.startswith("."):
            source = posixpath.normpath(posixpath.join(posixpath.dirname(within[-1]), source))
        return self._declared(f"{source}.d.ts", within)

    def _declared(self, path: str, within: tuple[str, ...]) -> Schema:
        text = self._files.get(path, "")
        if path in within or not (match := DECLARATION.search(text)):
            return shapes.ANY
        return _Parser(text[match.end() :], self, (*within, path)).declaration()


class _Parser:
    def __init__(self, text: str, declarations: Declarations, within: tuple[str, ...]) -> None:
        self._tokens: deque[str] = deque(token for token in TOKEN.findall(text) if token)
        self._declarations = declarations
        self._within = within

    def declaration(self) -> Schema:
        if self._accept("="):
            return self._type()
        bases = []
        while self._accept("extends") or self._accept(","):
            if not self._accept("TypeMeta"):
                bases.append(self._primary())
        self._expect("{")
        if bases and self._accept("}"):
            return _extend(bases)
        return _extend([*bases, self._members()])

    def _type(self) -> Schema:
        choices = [self._intersection()]
        while self._accept("|"):
            choices.append(self._intersection())
        return shapes.union(choices)

    def _intersection(self) -> Schema:
        parts = [self._primary()]
        while self._accept("&"):
            parts.append(self._primary())
        return _extend(parts)

    def _primary(self) -> Schema:
        token = self._tokens.popleft()
        if token == "{":
            return self._members()
        if token == "(":
            return self._type_until(")")
        if token == "Array":
            self._expect("<")
            return shapes.array(self._type_until(">"))
        if token[0] in '"-0123456789':
            return shapes.constant(json.loads(token))
        return SCALARS.get(token) or self._declarations.imported(token, self._within)

    def _members(self) -> Schema:
        properties, values = {}, None
        while not self._accept("}"):
            if self._accept("["):
                self._expect("key", ":", "string", "]", ":")
                values = self._type_until(";")
            else:
                name = json.loads(self._tokens.popleft())
                self._accept("?")
                self._expect(":")
                properties[name] = self._type_until(";")
        if values and not properties:
            return shapes.mapping(values)
        return shapes.struct(properties, is_open=values is not None)

    def _type_until(self, end: str) -> Schema:
        schema = self._type()
        self._expect(end)
        return schema

    def _accept(self, token: str) -> bool:
        found = self._tokens[0] == token
        if found:
            self._tokens.popleft()
        return found

    def _expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self._accept(token):
                raise SystemExit(f"{self._within[-1]}: expected {token}, found {self._tokens[0]}")


def _extend(parts: list[Schema]) -> Schema:
    """The fields of all the parts. A part whose fields are not known leaves the whole open."""
    if len(parts) == 1:
        return parts[0]
    properties = {name: field for part in parts for name, field in part.get("properties", {}).items()}
    return shapes.struct(properties, is_open=any("properties" not in part or shapes.PRESERVE in part for part in parts))
