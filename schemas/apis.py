"""The table of top-level kinds and the versions that serve them."""

import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from openapi import Releases, format_minors

# A beta API that first appeared in this version or later is off by default.
BETAS_OFF_SINCE = 24


@dataclass
class Api:
    kind: str
    api_version: str
    definition: str
    served: set[int] = field(default_factory=set)
    on_by_default: set[int] = field(default_factory=set)
    namespaced: bool = False
    gated: bool = False
    deprecated_in: int | None = None

    def entry_in(self, table: Iterable[str]) -> str | None:
        """The entry that names this API, by `apiVersion Kind` or else by `apiVersion` alone."""
        return next((key for key in (f"{self.api_version} {self.kind}", self.api_version) if key in table), None)


def collect(releases: Releases, data: Path) -> list[Api]:
    """Every top-level kind, sorted by kind and then apiVersion."""
    facts = tomllib.loads((data / "lifecycle.toml").read_text(encoding="utf-8"))
    found = [api for api in _listed(releases) if not api.entry_in(facts["subresources"])]
    for api in found:
        if api.kind not in facts["namespaced"] + facts["cluster_scoped"]:
            sys.exit(f"lifecycle.toml: add {api.kind} ({api.api_version}) to namespaced or cluster_scoped")
        api.namespaced = api.kind in facts["namespaced"]
        api.gated = api.entry_in(facts["feature_gated"]) is not None
        if api.entry_in(facts["removed_in_oldest"]):
            api.served = set()
        if key := api.entry_in(facts["not_served"]):
            api.served -= set(facts["not_served"][key])
        if key := api.entry_in(facts["deprecated_in"]):
            api.deprecated_in = facts["deprecated_in"][key]
        if _is_on_by_default(api, facts["later_betas_on_by_default"]):
            api.on_by_default = api.served
    return sorted(found, key=lambda api: (api.kind, api.api_version))


def render(apis: list[Api]) -> str:
    lines = []
    for api in apis:
        scope = "namespaced" if api.namespaced else "cluster"
        lifecycle = f"{format_minors(api.served)} {format_minors(api.on_by_default)} {api.deprecated_in or '-'}"
        gated = " gated" if api.gated else ""
        lines.append(f"{api.kind} {api.api_version} {_plural(api.kind)} {scope} {api.definition} {lifecycle}{gated}\n")
    return "".join(lines)


def _listed(releases: Releases) -> list[Api]:
    found: dict[tuple[str, str], Api] = {}
    for minor, definitions in releases.items():
        for name, schema in definitions.items():
            for gvk in schema.get("x-kubernetes-group-version-kind", []):
                kind, api_version = gvk["kind"], f"{gvk['group']}/{gvk['version']}".removeprefix("/")
                if not kind.endswith("List") and not name.startswith("meta."):
                    found.setdefault((kind, api_version), Api(kind, api_version, name)).served.add(minor)
    return list(found.values())


def _is_on_by_default(api: Api, later_betas: list[str]) -> bool:
    version = api.api_version.rpartition("/")[2]
    if "beta" in version:
        return min(api.served, default=0) < BETAS_OFF_SINCE or api.entry_in(later_betas) is not None
    return "alpha" not in version


def _plural(kind: str) -> str:
    name = kind.lower()
    if name == "endpoints" or name.endswith("parameters"):
        return name
    if name.endswith("y"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")
