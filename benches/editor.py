"""What a keystroke costs `kcheck lsp`, in time and in memory. Linux only."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import shapes
from builds import commit
from measure import Command, Ratio, medians

FILES, EDITS = 200, 1000
# Where `shapes.workload` ends the name of its image.
CURSOR = {"line": 16, "character": 32}


class Editor:
    """Has one file open."""

    def __init__(self, kcheck: Path, top: Path, file: Path) -> None:
        self.server = subprocess.Popen([kcheck, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.document: dict[str, Any] = {"uri": file.as_uri(), "version": 0}
        self.send("initialize", {"rootUri": top.as_uri(), "capabilities": {}}, id=1)
        self.receive()
        self.send("initialized", {})
        item = {**self.document, "languageId": "yaml", "text": file.read_text()}
        self.send("textDocument/didOpen", {"textDocument": item})
        self.await_diagnostics()

    def send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def await_diagnostics(self) -> None:
        while not self.document.items() <= self.receive().get("params", {}).items():
            pass

    def keystroke(self) -> float:
        """The seconds from typing a digit, or deleting it again, to the diagnostics."""
        self.document["version"] += 1
        deleted, text = (0, "2") if self.document["version"] % 2 else (1, "")
        end = {**CURSOR, "character": CURSOR["character"] + deleted}
        change = {"range": {"start": CURSOR, "end": end}, "text": text}
        start = time.perf_counter()
        self.send("textDocument/didChange", {"textDocument": self.document, "contentChanges": [change]})
        self.await_diagnostics()
        return time.perf_counter() - start

    def resident_pages(self) -> int:
        return int(Path(f"/proc/{self.server.pid}/statm").read_text().split()[1])


def ratios(kcheck: Path, scratch: Path, runs: int) -> Iterator[Ratio]:
    cases = {
        "one small file": (".yaml", 1, 1),
        f"one of {FILES} files": (".yaml", FILES, 1),
        f"one of {FILES} templates": (".yaml.j2", FILES, 1),
        f"a file of {FILES} applications": (".yaml", 1, FILES),
    }
    for index, (what, (extension, files, applications)) in enumerate(cases.items()):
        top = scratch / f"typed-{index}"
        for file in range(files):
            text = "".join(shapes.application(f"app-{file}-{number}") for number in range(applications))
            shapes.write(
                top / f"{file}{extension}", [text.replace("info", "{{ level }}") if "j2" in extension else text]
            )
        commit(top)
        editor = Editor(kcheck, top, top / f"0{extension}")
        seconds = [editor.keystroke() for _ in range(10)]
        early = editor.resident_pages()
        seconds += [editor.keystroke() for _ in range(EDITS - 10)]
        growth = editor.resident_pages() / early
        editor.server.communicate()
        lint = medians({"lint": Command([kcheck, "lint", top])}, runs)["lint"]
        yield Ratio(f"a keystroke over a cold `lint`, {what}", median(seconds) / lint.wall_seconds)
        yield Ratio(f"memory after {EDITS:,} keystrokes over that after 10, {what}", growth)
