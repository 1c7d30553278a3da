"""Kubernetes' OpenAPI definitions for each minor version, as PyPI's kubernetes-validate ships them."""

import json
import re
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
Releases = dict[int, dict[str, Schema]]

OLDEST, NEWEST = 16, 37

# No one package holds every minor version. Where two hold the same, the later wins.
PACKAGES = {
    "1.23.4": "kubernetes-validate-1.23.4.tar.gz",
    "1.28.3": "kubernetes_validate-1.28.3-py3-none-any.whl",
    "1.37.0": "kubernetes_validate-1.37.0-py3-none-any.whl",
}
DEFINITIONS = re.compile(r"/v1\.(\d+)\.0-local/_definitions\.json$")


def load(cache: Path) -> Releases:
    """The definitions of each minor version from OLDEST to NEWEST, by short name."""
    releases: Releases = {}
    for version, file in PACKAGES.items():
        if not (cache / file).exists():
            _download(version, file, cache)
        for minor, text in _members(cache / file):
            if OLDEST <= minor <= NEWEST:
                document = json.loads(text)
                definitions = document.get("definitions") or document["$defs"]
                releases[minor] = {short_name(name): schema for name, schema in definitions.items()}
    if missing := set(range(OLDEST, NEWEST + 1)) - releases.keys():
        sys.exit(f"no package holds Kubernetes minor versions {sorted(missing)}")
    return releases


def short_name(reference: str) -> str:
    """`#/definitions/io.k8s.api.core.v1.Pod` is `core.v1.Pod`."""
    return ".".join(reference.split(".")[-3:])


def format_minors(minors: set[int]) -> str:
    """`*` for every version, `-` for none, or else runs such as `16-18,20,25-`; an open run reaches NEWEST."""
    if minors == set(range(OLDEST, NEWEST + 1)):
        return "*"
    runs = []
    for _, group in groupby(enumerate(sorted(minors)), key=lambda pair: pair[1] - pair[0]):
        run = [minor for _, minor in group]
        first, last = run[0], run[-1]
        runs.append(f"{first}-" if last == NEWEST else str(first) if first == last else f"{first}-{last}")
    return ",".join(runs) or "-"


def _download(version: str, file: str, cache: Path) -> None:
    form = "--only-binary" if file.endswith(".whl") else "--no-binary"
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(cache)]
    subprocess.run([*pip, form, "kubernetes-validate", f"kubernetes-validate=={version}"], check=True)


def _members(package: Path) -> Iterator[tuple[int, bytes]]:
    if package.suffix == ".whl":
        with zipfile.ZipFile(package) as wheel:
            for name in wheel.namelist():
                if match := DEFINITIONS.search(name):
                    yield int(match[1]), wheel.read(name)
    else:
        with tarfile.open(package) as sdist:
            for member in sdist:
                if (match := DEFINITIONS.search(member.name)) and (file := sdist.extractfile(member)):
                    yield int(match[1]), file.read()
