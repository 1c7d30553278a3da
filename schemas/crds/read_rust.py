"""Reads the structs and enums of the kube-custom-resources-rs crates, which kopium generates from CRDs."""

import re
from collections.abc import Iterator
from pathlib import Path

import packages
import shapes
from embedded import Embedded
from shapes import Model, Schema

COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
DECLARATION = re.compile(r"^pub (struct|enum) (\w+) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
SPEC = re.compile(r"((?:^#\[kube\(.*\n)+)pub struct (\w+)", re.MULTILINE)
# A struct's field or an enum's variant, with the attribute that may rename it.
MEMBER = re.compile(r"^(?: +#\[serde\((.*)\)\]\n)? +(?:pub )?(?:r#)?(\w+)(?:: (.+))?,$", re.MULTILINE)
SETTING = re.compile(r'(\w+) = r?#?"(.*?)"')
NAMES = {
    "IntOrString": shapes.INT_OR_STRING,
    "String": shapes.STRING,
    "bool": shapes.BOOLEAN,
    "f64": shapes.NUMBER,
    "i32": shapes.INTEGER,
    "i64": shapes.INTEGER,
}


def models(pin: str, cache: Path, embedded: Embedded, groups: list[str]) -> Iterator[Model]:
    for source in packages.crate(pin, cache, r"/v\w+/\w+\.rs$").values():
        # For a kind that has no `spec`, kopium writes no type, and so names no group.
        if not any(f'#[kube(group = "{group}"' in source for group in groups):
            continue

        text = COMMENT.sub("", source)
        ((attributes, name),) = SPEC.findall(text)
        settings = dict(SETTING.findall(attributes))
        scope = "Namespaced" if "#[kube(namespaced)]" in attributes else "Cluster"
        schema = shapes.struct({"spec": _Module(text, embedded).convert(name, ())})
        yield Model(f"{settings['group']}/{settings['version']}", settings["kind"], schema, settings["plural"], scope)


class _Module:
    def __init__(self, text: str, embedded: Embedded) -> None:
        self._declarations = {name: (keyword, body) for keyword, name, body in DECLARATION.findall(text)}
        self._embedded = embedded

    def convert(self, name: str, within: tuple[str, ...]) -> Schema:
        if match := re.fullmatch(r"Option<(.+)>", name):
            return self.convert(match[1], within)
        if match := re.fullmatch(r"Vec<(.+)>", name):
            return shapes.array(self.convert(match[1], within))
        if match := re.fullmatch(r"BTreeMap<String, (.+)>", name):
            return shapes.mapping(self.convert(match[1], within))
        if name in NAMES:
            return NAMES[name]
        if name not in self._declarations or name in within:
            return self._embedded.find(f"io.k8s.api.core.v1.{name}")

        keyword, body = self._declarations[name]
        members = {}
        for attribute, identifier, type_name in MEMBER.findall(body):
            json_name = dict(SETTING.findall(attribute)).get("rename", identifier)
            members[json_name] = type_name

        if keyword == "enum":
            return shapes.union([shapes.constant(value) for value in members])
        return shapes.struct({field: self.convert(of, (*within, name)) for field, of in members.items()})
