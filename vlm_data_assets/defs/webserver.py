"""Asks the UI's server what its pages do."""

import json
import urllib.request
from typing import Any

HOST = "127.0.0.1"
TIMEOUT_SECONDS = 120


def ask(port: int, query: str, **variables: object) -> Any:
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(
        f"http://{HOST}:{port}/graphql", body, {"Content-Type": "application/json"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=TIMEOUT_SECONDS) as reply:
        return json.load(reply)["data"]
