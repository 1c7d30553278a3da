"""Seeded single changes to valid objects."""

import copy
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
Trail = tuple[str | int, ...]

STRINGS = [
    *("", " ", "Upper", "two words", "-dash", "dot.", "a.b", "a/b", "a_b", "a:b", "a=b", "a--b", "7up", "é", "*"),
    *("*.example.com", "example.com/name", "..", "../up", "/abs", "/a//b", "0", "80", "-1", "50%", "150%", "0%", "1Gi"),
    *("10.0.0.1", "10.0.0.0/8", "::1", "http://example.com", "None", "x" * 16, "x" * 64, "x" * 254),
]
NUMBERS = [-1, 0, 1, 2, 31, 101, 512, 1001, 10001, 65535, 65536, 100000, 2**31 - 1]
OTHER_TYPES: list[Any] = ["text", 7, 1.5, True, [], {}, ["item"], {"key": "value"}]
# kcheck is stricter than a dry run about caBundle, and the others pick the URL that an object is sent to.
UNTOUCHED: list[Trail] = [("apiVersion",), ("kind",), ("metadata", "namespace")]


def trails(value: Any, trail: Trail = ()) -> Iterator[tuple[Trail, Any]]:
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        if key != "caBundle" and (*trail, key) not in UNTOUCHED:
            yield (*trail, key), child
            yield from trails(child, (*trail, key))


def field_of(trail: Trail) -> str:
    return next((step for step in reversed(trail) if isinstance(step, str)), "")


class Mutator:
    def __init__(self, objects: list[Json], seed: int) -> None:
        self.random = random.Random(seed)
        # Values from a namesake elsewhere are valid in form, and so reach the rules between fields.
        self.namesakes: dict[tuple[str, type], list[Any]] = defaultdict(list)
        for trail, value in (found for manifest in objects for found in trails(manifest)):
            self.namesakes[field_of(trail), type(value)].append(value)

    def mutate(self, original: Json) -> tuple[Json, str]:
        manifest = copy.deepcopy(original)
        trail, value = self.random.choice(list(trails(manifest)))
        parent: Any = manifest
        for step in trail[:-1]:
            parent = parent[step]
        where = ".".join(map(str, trail))
        if self.random.random() < 0.2:
            del parent[trail[-1]]
            return manifest, f"{where} deleted"
        parent[trail[-1]] = changed = copy.deepcopy(self.replacement(field_of(trail), value))
        return manifest, f"{where}={str(changed)[:120]}"

    def replacement(self, field: str, value: Any) -> Any:
        choose, roll = self.random.choice, self.random.random()
        namesake = choose(self.namesakes[field, type(value)])
        if roll < 0.06:
            return choose(OTHER_TYPES)
        if isinstance(value, bool):
            return not value
        if isinstance(value, dict):
            if roll < 0.2 or not namesake:
                return {**value, choose(STRINGS): choose([*value.values(), "value"])}
            key = choose(list(namesake))
            return {} if roll < 0.35 or key == "caBundle" else {**value, key: namesake[key]}
        if isinstance(value, list):
            return [] if roll < 0.3 else [*value, *(value if roll < 0.7 else namesake)[:1]]
        return namesake if roll < 0.3 else choose(STRINGS if isinstance(value, str) else NUMBERS)
