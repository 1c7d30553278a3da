"""Renders kinds as crds.gz and index.txt."""

import gzip
import io
import json
import re

import shapes
from projects import Kind
from shapes import Schema

STAGES = {"alpha": 0, "beta": 1, "": 2}


def render(kinds: list[Kind]) -> dict[str, bytes]:
    data, index = b"", ""
    for kind in kinds:
        member = _compress(json.dumps(_definition(kind), separators=(",", ":"), sort_keys=True) + "\n")
        index += f"{kind.group} {kind.name} {kind.plural} {len(data)} {len(member)} {kind.project}\n"
        data += member
    return {"crds.gz": data, "index.txt": index.encode()}


def _definition(kind: Kind) -> Schema:
    # No package says which version is stored, and a CRD needs one.
    names = sorted(kind.versions, key=_maturity, reverse=True)
    versions = [
        {
            "name": name,
            "served": name not in kind.removed,
            "storage": name == names[0],
            "schema": _validation(kind.versions[name]),
        }
        for name in names
    ]
    spec = {"group": kind.group, "names": {"kind": kind.name, "plural": kind.plural}, "versions": versions}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{kind.group}"},
        "spec": spec | ({"scope": kind.scope} if kind.scope else {}),
    }


def _validation(root: Schema) -> Schema:
    common = {"apiVersion": shapes.STRING, "kind": shapes.STRING, "metadata": {"type": "object"}, "status": shapes.ANY}
    # A model with nothing but the common fields comes from a CRD that lists none.
    is_open = shapes.PRESERVE in root or root["properties"].keys() <= common.keys()
    return {"openAPIV3Schema": shapes.struct(root["properties"] | common, is_open=is_open)}


def _maturity(version: str) -> tuple[int, int, int]:
    ((major, stage, minor),) = re.findall(r"^v(\d+)(alpha|beta|)(\d*)$", version)
    return STAGES[stage], int(major), int(minor or 0)


def _compress(line: str) -> bytes:
    # The header that gzip.compress writes varies with the version of Python and the system.
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as member:
        member.write(line.encode())
    return buffer.getvalue()
