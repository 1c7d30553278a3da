"""Made-up inputs that can be written at any size."""

from collections.abc import Callable, Iterable
from pathlib import Path

Arguments = list[str | Path]
# A valid object stays small, so a shape that grows inside one object is repeated.
COPIES = range(40)


def head(api_version: str, kind: str, name: str) -> str:
    return f"---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n"


def workload(name: str, variables: Iterable[int] = range(2)) -> str:
    env = "".join(f"        - {{name: SETTING_{number}, value: 'on'}}\n" for number in variables)
    return (
        f"{head('apps/v1', 'Deployment', name)}spec:\n  selector:\n    matchLabels:\n      app: {name}\n"
        f"  template:\n    metadata:\n      labels:\n        app: {name}\n"
        f"    spec:\n      containers:\n      - name: app\n        image: example.com/app:1\n        env:\n{env}"
    )


def settings(name: str, data: str) -> str:
    return f"{head('v1', 'ConfigMap', name)}data:\n{data}"


def application(name: str) -> str:
    service = f"{head('v1', 'Service', name)}spec:\n  selector: {{app: {name}}}\n  ports: [{{port: 80}}]\n"
    with_port = workload(name, range(3)).replace("        env:", "        ports: [{containerPort: 80}]\n        env:")
    return with_port + service + settings(name, "  level: info\n")


def write(path: Path, parts: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(parts)
    return path


def two_sides(folder: Path, parts: Callable[[str], Iterable[str]]) -> Arguments:
    return ["compare", *(write(folder / f"{side}.yaml", parts(side)) for side in ("old", "new"))]


def objects(folder: Path, size: int) -> Arguments:
    return ["lint", write(folder / "all.yaml", (workload(f"app-{number}") for number in range(size)))]


def files(folder: Path, size: int) -> Arguments:
    for number in range(size):
        write(folder / str(number // 200) / f"app-{number}.yaml", [workload(f"app-{number}")])
    return ["lint", folder]


def keyed_list(folder: Path, size: int) -> Arguments:
    order = {"old": range(size), "new": range(size, 0, -1)}
    return two_sides(folder, lambda side: (workload(f"app-{copy}", order[side]) for copy in COPIES))


def long_string(folder: Path, size: int) -> Arguments:
    def text(side: str) -> str:
        return "  notes: |\n" + "".join(
            f"    note {line} is {side if line % 40 == 0 else 'kept'}\n" for line in range(size)
        )

    return two_sides(folder, lambda side: (settings(f"notes-{copy}", text(side)) for copy in COPIES))


def unpaired(folder: Path, size: int) -> Arguments:
    return two_sides(folder, lambda side: (settings(f"{side}-{n}", f"  {side}{n}: {side}\n") for n in range(size)))


def branches(folder: Path, size: int) -> Arguments:
    data = "".join(
        f"{{% if flag{n} %}}\n  key{n}: 'yes'\n{{% else %}}\n  key{n}: 'no'\n{{% endif %}}\n" for n in range(size)
    )
    for copy in COPIES:
        write(folder / f"app-{copy}.yaml.j2", [settings(f"app-{copy}", data)])
    return ["lint", folder]


def findings(folder: Path, size: int) -> Arguments:
    return ["lint", write(folder / "all.yaml", (settings(f"app-{n}", "  port: 80\n") for n in range(size)))]


def pairs(folder: Path, size: int) -> Arguments:
    """Each pair has one change of upstream's to take."""
    config = ["version = 1\n"]
    for number in range(size):
        name = f"app-{number}"
        write(folder / "base" / name / "all.yaml", [application(name)])
        write(folder / "ours" / name / "all.yaml", [application(name)])
        write(folder / "upstream" / name / "all.yaml", [application(name).replace("app:1", "app:2")])
        config.append(f'[pairs.{name}]\nbase = "base/{name}"\nours = "ours/{name}"\nupstream = "upstream/{name}"\n')

    write(folder / "kcheck.toml", config)
    return ["sync"]


def values_files(folder: Path, size: int) -> Arguments:
    write(folder / "chart/Chart.yaml", ["apiVersion: v2\nname: app\nversion: 1.0.0\n"])
    write(folder / "chart/values.yaml", ["tag: 0\n"])
    write(folder / "chart/templates/all.yaml", [application("app").replace("app:1", "app:{{ .Values.tag }}")])
    for number in range(size):
        write(folder / f"chart/values-env{number}.yaml", [f"tag: {number + 1}\n"])
    return ["check"]


def named_files(folder: Path, size: int) -> Arguments:
    """The named files are a tenth of all."""
    paths = [write(folder / f"app-{number}.yaml", [workload(f"app-{number}")]) for number in range(size * 10)]
    return ["check", *paths[::10]]


# Each with its smaller size. Its command runs in its folder.
SHAPES: dict[str, tuple[Callable[[Path, int], Arguments], int]] = {
    "objects": (objects, 5000),
    "files": (files, 2000),
    "one keyed list": (keyed_list, 500),
    "one long string": (long_string, 1000),
    "unpaired objects": (unpaired, 4000),
    "template branches": (branches, 150),
    "findings": (findings, 4000),
    "pairs to sync": (pairs, 30),
    "values files of one chart": (values_files, 30),
    "named files": (named_files, 20),
}
