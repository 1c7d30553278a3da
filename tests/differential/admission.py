#!/usr/bin/env python3
"""Compare kcheck with a real API server on warnings and Pod Security, for `fixtures/admission` and its mutations.

It prints each disagreement, then the totals, and exits 1 if there is any.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from mutations import Mutator
from server import POD_SECURITY, Json, Server

import yaml

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
WARNING_RULES = {"deprecated-setting", "fractional-bytes", "ignored-setting", "overlapping-entry", "suspect-value"}
# `api-deprecated` and `duplicate-entry` say these.
OTHER_RULES_WARNINGS = (" is deprecated in v1.", "hides previous definition")
# The last version before each change to the standards, and one from the future.
PINNED = ["latest", *(f"v1.{minor}" for minor in (7, 18, 21, 22, 24, 26, 28, 30, 31, 33, 99))]

Case = tuple[str, Json]


def load(*names: str) -> list[Json]:
    return [found for name in names for found in yaml.safe_load_all((FIXTURES / name).read_text()) if found]


def cases(objects: list[Json], seed: int, mutations: int) -> Iterator[Case]:
    mutator = Mutator(objects, seed)
    for original in objects:
        for manifest, change in [(original, "unchanged"), *(mutator.mutate(original) for _ in range(mutations))]:
            yield f"{original['kind']}/{original['metadata']['name']} {change}", manifest


def lint(kcheck: Path, version: str, manifests: list[Json]) -> dict[int, list[Json]]:
    """The findings on each manifest, by its position."""
    with tempfile.TemporaryDirectory() as folder:
        for position, manifest in enumerate(manifests):
            Path(folder, f"{position}.yaml").write_text(json.dumps(manifest), encoding="utf-8")
        command = [str(kcheck), "lint", ".", "--partial", "--kube-version", version, "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout)
    findings = defaultdict(list)
    for finding in report["findings"]:
        findings[int(Path(finding["file"]).stem)].append(finding)
    return findings


class Tally:
    """How often kcheck objects where the server does."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.objected = self.caught = self.silent = self.extra = 0

    def add(self, name: str, theirs: list[str], ours: list[str]) -> None:
        self.objected += bool(theirs)
        self.caught += bool(theirs and ours)
        self.silent += not theirs
        self.extra += bool(ours and not theirs)
        if bool(theirs) != bool(ours):
            print(f"{'miss' if theirs else 'extra'}: {name}: {(theirs or ours)[0][:300]}")

    def report(self) -> bool:
        print(f"{self.topic}: caught {self.caught}/{self.objected}, extra {self.extra}/{self.silent}")
        return 0 < self.caught == self.objected and self.silent > 0 and not self.extra


def compare_warnings(server: Server, kcheck: Path, seed: int) -> bool:
    objects = load("admission/warned.yaml", "valid/workloads.yaml", "valid/kinds.yaml")
    for crd in (found for found in objects if found["kind"] == "CustomResourceDefinition"):
        server.install_crd(crd)
    judged = [(name, manifest, server.dry_run(manifest)) for name, manifest in cases(objects, seed, 12)]
    accepted = [(name, manifest, verdict) for name, manifest, verdict in judged if verdict and verdict.accepted]
    findings, tally = lint(kcheck, server.version(), [manifest for _, manifest, _ in accepted]), Tally("warnings")
    for position, (name, _, verdict) in enumerate(accepted):
        theirs = [text for text in verdict.warnings if not any(other in text for other in OTHER_RULES_WARNINGS)]
        tally.add(name, theirs, [found["message"] for found in findings[position] if found["rule"] in WARNING_RULES])
    return tally.report()


def namespace(mode: str, level: str, pinned: str) -> Json:
    labels = {f"pod-security.kubernetes.io/{mode}": level, f"pod-security.kubernetes.io/{mode}-version": pinned}
    name = f"{mode}-{level}-{pinned.replace('.', '-')}"
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


def compare_pod_security(server: Server, kcheck: Path, seed: int) -> bool:
    pods, manifests, asked = load("admission/pods.yaml"), [], []
    policies = [*product(["enforce"], PINNED), ("warn", "latest"), ("warn", "v1.21")]
    for (mode, pinned), level in product(policies, ["baseline", "restricted"]):
        manifests.append(namespace(mode, level, pinned))
        server.install(manifests[-1])
        home = manifests[-1]["metadata"]["name"]
        for name, pod in cases(pods, seed, 8 if pinned == "latest" else 0):
            verdict = server.dry_run(pod, home)
            if verdict and (verdict.accepted or POD_SECURITY in verdict.message):
                theirs = [text for text in [verdict.message, *verdict.warnings] if POD_SECURITY in text]
                asked.append((len(manifests), f"{home} {name}", "error" if mode == "enforce" else "warning", theirs))
                manifests.append({**pod, "metadata": {**pod["metadata"], "namespace": home}})
    findings, tally = lint(kcheck, server.version(), manifests), Tally("Pod Security")
    for position, name, severity, theirs in asked:
        wanted = ("pod-security-violation", severity)
        tally.add(name, theirs, [it["message"] for it in findings[position] if (it["rule"], it["severity"]) == wanted])
    return tally.report()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kubeconfig", type=Path, help="of a throwaway server")
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    server, kcheck = Server(options.kubeconfig), options.kcheck.resolve()
    agreed = [compare(server, kcheck, options.seed) for compare in (compare_warnings, compare_pod_security)]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
