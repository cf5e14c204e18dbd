"""Drives `vlm-data ui` through the requests that its pages make."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vlm_data_assets.defs.webserver import HOST, ask
from vlm_data_assets.errors import RunError
from vlm_data_assets.pipeline.stages import with_upstream
from vlm_data_assets.speed.bench import VLM_DATA

POLL_SECONDS = 0.5
RUNS = "{runsOrError {... on Runs {results {status startTime endTime}}}}"
BACKFILL = """mutation ($own: LaunchBackfillParams!) {
    launchPartitionBackfill(backfillParams: $own) {__typename}}"""


@dataclass(frozen=True)
class Ui:
    port: int
    start_seconds: float

    def _runs(self) -> list[dict]:
        return list(ask(self.port, RUNS)["runsOrError"]["results"])

    def backfill(self, asset: str, shards: list[str]) -> tuple[float, float]:
        """The seconds from the click until the run starts, and those of the run."""
        before, clicked = len(self._runs()), time.time()
        assets = [{"path": [name]} for name in with_upstream(asset)]
        launched = ask(
            self.port, BACKFILL, own={"partitionNames": shards, "assetSelection": assets}
        )
        if launched["launchPartitionBackfill"]["__typename"] != "LaunchBackfillSuccess":
            raise RunError(f"The UI refused the backfill: {launched}")
        while len(runs := self._runs()) == before or not runs[0]["endTime"]:
            time.sleep(4 * POLL_SECONDS)
        if runs[0]["status"] != "SUCCESS":
            raise RunError("The backfill that was launched in the UI failed.")
        return runs[0]["startTime"] - clicked, runs[0]["endTime"] - runs[0]["startTime"]


@contextmanager
def open_ui(store: Path) -> Iterator[Ui]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [*VLM_DATA, "ui", "--out", str(store), "--port", str(port)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    if ask(port, "{assetNodes {id}}")["assetNodes"]:
                        break
                time.sleep(POLL_SECONDS)
            else:
                raise RunError("vlm-data ui did not start.")
            yield Ui(port, time.perf_counter() - started)
        finally:
            server.terminate()
