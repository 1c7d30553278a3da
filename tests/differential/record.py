#!/usr/bin/env python3
"""Record a real API server's verdicts on seeded mutations of `fixtures/valid`, as lines of JSON."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from mutations import Mutator, trails
from server import Json, Server

import yaml

VALID = Path(__file__).resolve().parents[2] / "fixtures/valid"


def records(server: Server, mutator: Mutator, original: Json, crd: Json | None, density: float) -> Iterator[Json]:
    name = f"{original['kind']}/{original['metadata']['name']}"
    verdict = server.dry_run(original)
    if verdict is None or not verdict.accepted:
        sys.exit(f"the fixture {name} is not valid: {verdict}")
    count = round(density * len(list(trails(original))))
    for manifest, change in [(original, "unchanged"), *(mutator.mutate(original) for _ in range(count))]:
        if verdict := server.dry_run(manifest):
            texts = {"crds": crd and json.dumps(crd), "before": None, "manifest": json.dumps(manifest, indent=1)}
            yield {"id": f"{name} {change}", "op": "create", **texts, **vars(verdict)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kubeconfig", type=Path, help="of a throwaway server")
    parser.add_argument("files", nargs="*", type=Path, default=sorted(VALID.glob("*.yaml")))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--density", type=float, default=2, help="mutations for each field (default 2)")
    options = parser.parse_args()
    objects = [found for file in options.files for found in yaml.safe_load_all(file.read_text()) if found]
    server, mutator = Server(options.kubeconfig), Mutator(objects, options.seed)
    crds = {
        (found["spec"]["group"], found["spec"]["names"]["kind"]): found
        for found in objects
        if found["kind"] == "CustomResourceDefinition"
    }
    for original in objects:
        crd = crds.get((original["apiVersion"].rpartition("/")[0], original["kind"]))
        if crd:
            server.install_crd(crd)
        for record in records(server, mutator, original, crd, options.density):
            print(json.dumps(record))


if __name__ == "__main__":
    main()
