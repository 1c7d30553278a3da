#!/usr/bin/env python3
"""Compare kcheck with a real API server on ValidatingAdmissionPolicies: what they see of an object, and their verdicts.

It prints each disagreement, then the totals, and exits 1 if there is any.
"""

import argparse
import copy
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from admission import FIXTURES, Tally, cases, load
from server import Json, Server

import yaml

ANY_RULE = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*"]}
THEIR_FAILURE = re.compile(r"ValidatingAdmissionPolicy '(.*?)' with binding '.*?': (.*)\"")
OUR_FAILURE = re.compile(r"policy \"?(.*?)\"? warns of this: (.*)")
# kcheck may leave the rest undecided, as it does a uid, a status or an allocated address.
LEAST_SHARE_DECIDED = 0.5


def bound_policy(name: str, entry: Json) -> list[Json]:
    """A policy and its binding. It only warns, since a server that denies names just one policy."""
    spec = dict(entry)
    binding = {"policyName": name, "validationActions": ["Warn"], **spec.pop("binding", {})}
    spec["matchConstraints"] = {"resourceRules": [{**ANY_RULE, **spec.pop("rule", {})}]}
    if "expression" in spec:
        spec["validations"] = [{"expression": spec.pop("expression"), "message": "refused"}]

    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": name}}
    return [
        {**head, "kind": "ValidatingAdmissionPolicy", "spec": spec},
        {**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]


def failures(kcheck: Path, around: list[Json], manifest: Json, before: Json | None = None) -> list[tuple[str, str]]:
    """The policy and the message of each failure that kcheck reports on `manifest`."""
    with tempfile.TemporaryDirectory() as folder:
        for side, form in [("old", before), ("new", manifest)]:
            Path(folder, side).mkdir()
            Path(folder, side, "around.yaml").write_text("\n---\n".join(map(json.dumps, around)), encoding="utf-8")
            Path(folder, side, "object.yaml").write_text(json.dumps(form), encoding="utf-8")

        arguments = ["compare", "old", "new"] if before else ["lint", "new"]
        command = [str(kcheck), *arguments, "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout)

    messages = [finding["message"] for finding in report["findings"] if finding["file"].endswith("object.yaml")]
    return [(match[1], match[2]) for match in map(OUR_FAILURE.match, messages) if match]


def facts(path: str, value: object) -> Iterator[str]:
    """Expressions that are true of a value, and that together describe all of it."""
    if isinstance(value, dict):
        yield f"{path}.all(key, key in {json.dumps(list(value))})"
        for key, field in value.items():
            yield from facts(f"{path}[{json.dumps(key)}]", field)
    elif isinstance(value, list):
        yield f"size({path}) == {len(value)}"
        for position, item in enumerate(value):
            yield from facts(f"{path}[{position}]", item)
    else:
        yield f"{path} == {json.dumps(value, ensure_ascii=False)}"


def compare_views(server: Server, kcheck: Path, seed: int, mutations: int) -> bool:
    """A dry run returns the object that admission saw. No fact about that may be false to kcheck."""
    objects = load("valid/workloads.yaml", "valid/kinds.yaml", "admission/pods.yaml")
    crds = [found for found in objects if found["kind"] == "CustomResourceDefinition"]
    for crd in crds:
        server.install_crd(crd)

    total = decided = wrong = 0
    for name, manifest in cases(objects, seed, mutations):
        status, stored = server.request("POST", server.collection(manifest) + "?dryRun=All", manifest)
        if status != 201:
            continue
        stored["metadata"].pop("managedFields", None)

        true = list(facts("object", stored))
        holds = [{"expression": fact, "message": fact} for fact in true]
        fails = [{"expression": f"!({fact})", "message": fact} for fact in true]
        around = [*bound_policy("true", {"validations": holds}), *bound_policy("false", {"validations": fails})]
        if manifest["kind"] != "CustomResourceDefinition":
            around += crds

        found = failures(kcheck, around, manifest)
        total += len(true)
        decided += sum(policy == "false" for policy, _ in found)
        for policy, message in found:
            if policy == "true":
                wrong += 1
                print(f"wrong: {name}: {message[:300]}")

    print(f"facts about objects: decided {decided}/{total}, wrong {wrong}")
    return not wrong and decided >= LEAST_SHARE_DECIDED * total > 0


def collection(server: Server, manifest: Json) -> str:
    namespace = manifest["metadata"].get("namespace")
    return server.collection(manifest).replace("/namespaces/default/", f"/namespaces/{namespace}/")


def their_failures(server: Server, method: str, path: str, manifest: Json) -> list[tuple[str, str]]:
    status, answer = server.request(method, f"{path}?dryRun=All", manifest)
    if status not in (200, 201):
        raise ValueError(answer.get("message"))
    return [(match[1], match[2]) for match in map(THEIR_FAILURE.search, server.warnings) if match]


def await_policies(server: Server, probe: Json) -> None:
    """The server takes up policies a moment after they are made. The one that is made last shows when it has."""
    for manifest in bound_policy("last", {"expression": "false"}):
        server.install(manifest)

    for _ in range(100):
        server.request("POST", collection(server, probe) + "?dryRun=All", probe)
        if any("'last'" in warning for warning in server.warnings):
            return
        time.sleep(0.3)
    raise TimeoutError("the server does not apply the policies")


def compare_verdicts(server: Server, kcheck: Path) -> bool:
    fixture = yaml.safe_load((FIXTURES / "admission/policies.yaml").read_text())
    policies = [manifest for name, entry in fixture["policies"].items() for manifest in bound_policy(name, entry)]
    around = fixture["cluster"] + policies
    for manifest in around:
        server.request("POST", collection(server, manifest), manifest)
    await_policies(server, fixture["objects"][0])

    tally = Tally("policy verdicts")

    def add(name: str, theirs: list[tuple[str, str]], ours: list[tuple[str, str]]) -> None:
        for policy, entry in fixture["policies"].items():
            their_messages = [message for by, message in theirs if by == policy]
            our_messages = [message for by, message in ours if by == policy]
            if "validations" in entry and our_messages:
                our_messages = [it for it in our_messages if it.split(" (")[0] in their_messages]
            tally.add(f"{name} under {policy}", their_messages, our_messages)

    for manifest in fixture["objects"]:
        name, path = f"{manifest['kind']}/{manifest['metadata']['name']}", collection(server, manifest)
        add(f"create {name}", their_failures(server, "POST", path, manifest), failures(kcheck, around, manifest))

        version = server.request("POST", path, manifest)[1]["metadata"]["resourceVersion"]
        changed = copy.deepcopy(manifest)
        changed["metadata"]["labels"] = {} if "labels" in manifest["metadata"] else {"team": "shop"}
        sent = {**changed, "metadata": {**changed["metadata"], "resourceVersion": version}}

        theirs = their_failures(server, "PUT", f"{path}/{manifest['metadata']['name']}", sent)
        add(f"update {name}", theirs, failures(kcheck, around, changed, manifest))

    return tally.report()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kubeconfig", type=Path, help="of a throwaway server")
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mutations", type=int, default=2, help="of each valid fixture (default 2)")
    options = parser.parse_args()

    server, kcheck = Server(options.kubeconfig), options.kcheck.resolve()
    agreed = [compare_views(server, kcheck, options.seed, options.mutations), compare_verdicts(server, kcheck)]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
