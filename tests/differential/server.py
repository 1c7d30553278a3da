"""A client for a throwaway API server on loopback."""

import http.client
import json
import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

# Refusals that depend on what a cluster holds or how it is configured, which no manifest can show.
CLUSTER_STATE = (
    "failed to allocate",
    "not in the valid range",
    "already allocated",
    "not configured on this cluster",
    "not configured for dual-stack",
    "resourceVersion should not be set",
)
POD_SECURITY = " PodSecurity "


@dataclass
class Verdict:
    accepted: bool
    fields: list[str]
    message: str
    warnings: list[str]


class Server:
    def __init__(self, kubeconfig: Path) -> None:
        config = json.loads(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        context = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self.connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=context, timeout=60)
        token = config["users"][0]["user"]["token"]
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.collections: dict[tuple[str, str], str] = {}
        self.warnings: list[str] = []

    def request(self, method: str, path: str, body: Json | None = None) -> tuple[int, Json]:
        """The server drops the connection when an object makes it panic, which gives status 0 if it happens twice."""
        for _ in range(2):
            try:
                return self.exchange(method, path, body)
            except ConnectionRefusedError:
                raise
            except (OSError, http.client.HTTPException):
                self.connection.close()
        return 0, {}

    def exchange(self, method: str, path: str, body: Json | None) -> tuple[int, Json]:
        self.connection.request(method, path, None if body is None else json.dumps(body), self.headers)
        response = self.connection.getresponse()
        text = response.read()
        self.warnings = response.headers.get_all("Warning", [])
        return response.status, json.loads(text) if text.startswith(b"{") else {}

    def collection(self, manifest: Json) -> str:
        """Where objects of this kind are created. A new CRD takes a moment to be served."""
        version, kind = key = manifest["apiVersion"], manifest["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        for _ in range(50):
            if key in self.collections:
                return self.collections[key]
            for resource in self.request("GET", root)[1].get("resources", []):
                if resource["kind"] == kind and "/" not in resource["name"]:
                    scope = "/namespaces/default" if resource["namespaced"] else ""
                    self.collections[key] = f"{root}{scope}/{resource['name']}"
            time.sleep(0 if key in self.collections else 0.2)
        raise LookupError(f"the server does not serve {version} {kind}")

    def version(self) -> str:
        return str(self.request("GET", "/version")[1]["gitVersion"]).removeprefix("v").rpartition(".")[0]

    def install(self, manifest: Json) -> None:
        status, answer = self.request("POST", self.collection(manifest), manifest)
        if status not in (201, 409):
            raise ValueError(answer.get("message"))

    def install_crd(self, crd: Json) -> None:
        # A stored conversion webhook would make the server dial out.
        self.install({**crd, "spec": {**crd["spec"], "conversion": {"strategy": "None"}}})

    def dry_run(self, manifest: Json, namespace: str = "default") -> Verdict | None:
        """`None` when the answer says more about the cluster than about the manifest."""
        collection = self.collection(manifest).replace("/namespaces/default/", f"/namespaces/{namespace}/")
        path = f"{collection}?dryRun=All&fieldValidation=Strict"
        status, answer = self.request("POST", path, manifest)
        # Validation comes before the search for a namesake, so a conflict is an acceptance.
        if status in (201, 409):
            # The server names a nameless LimitRange, which kubectl apply would never send.
            is_named = any((manifest.get("metadata") or {}).get(field) for field in ("name", "generateName"))
            return Verdict(True, [], "", self.warnings) if is_named else None
        message = answer.get("message", "")
        is_about_manifest = status in (400, 422) or POD_SECURITY in message
        if not is_about_manifest or any(text in message for text in CLUSTER_STATE):
            return None
        causes = (answer.get("details") or {}).get("causes") or []
        fields = [cause["field"] for cause in causes if cause.get("field", "<nil>") != "<nil>"]
        return Verdict(False, fields, message, [])
