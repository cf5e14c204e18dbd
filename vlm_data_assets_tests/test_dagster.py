import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil
import pytest

from vlm_data_assets.defs.launch import SHARDS_PER_RUN, ranges
from vlm_data_assets_tests.conftest import ROOT, cli, config, files_of, remade, sql
from vlm_data_assets_tests.test_run import ROWS

TOOLS = Path(sys.executable).parent
MODULE = "-m", "vlm_data_assets.definitions"


def environment(out):
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {
        "DAGSTER_HOME": str(out / "dagster"),
        "PATH": path,
    }


def tool(out, name, *words):
    return subprocess.run(
        [TOOLS / name, *words], env=environment(out), capture_output=True, text=True
    )


def eventually(attempt, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := attempt():
                return found
        time.sleep(0.1)
    raise TimeoutError


def statuses(out):
    with dg.DagsterInstance.from_config(str(out / "dagster")) as instance:
        return [run.status.value for run in instance.get_runs()]


def test_the_definitions_load_without_torch(tmp_path):
    script = """import sys, dagster
from vlm_data_assets.definitions import defs
dagster.Definitions.validate_loadable(defs)
assert not {"torch", "transformers", "openvino"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_runs_cover_bounded_ranges_of_unfinished_neighbours():
    shards = [f"{n:02d}" for n in range(SHARDS_PER_RUN + 6)]
    missing = dict.fromkeys(shards, ("a",)) | {"00": ("b",)}
    del missing["03"]
    assert [len(group) for group, _ in ranges(shards, missing)] == [1, 2, SHARDS_PER_RUN, 2]


def test_the_dagster_cli_makes_the_same_rows(finished, photos, tmp_path):
    out, own = tmp_path / "out", config(tmp_path, "photos: {shard_size: 3}")
    assert cli("run", photos, "--out", out, "--config", own, "--select", "shard_plan") == 0
    materialize = "dagster", "asset", "materialize", *MODULE, "--partition-range", "000000...000001"
    alone = tool(out, *materialize, "--select", "qa_pairs")
    assert alone.returncode and "Select its upstream assets too" in alone.stderr
    whole = tool(out, *materialize, "--select", "*qa_pairs")
    assert whole.returncode == 0, whole.stderr
    assert sql(out, ROWS) == sql(finished, ROWS)
    before = files_of(out)
    assert cli("run", "--out", out) == 0
    assert files_of(out) == before


def test_dg_launch_works_too(out):
    next(out.glob("shards/qa_pairs/*")).unlink()
    before = files_of(out)
    launched = tool(out, "dg", "launch", *MODULE, "--assets", "qa_pairs", "--partition", "000000")
    assert launched.returncode == 0, launched.stderr
    assert remade(before, out) == {"qa_pairs"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_is_closed_and_finished_by_the_next(finished, photos, tmp_path, how):
    out = tmp_path / "out"
    with subprocess.Popen([TOOLS / "vlm-data", "run", photos, "--out", out]) as run:
        eventually(lambda: list(out.glob("shards/detections/*.parquet")))
        run.send_signal(how)
    assert run.returncode == (130 if how == signal.SIGINT else -how)
    before = {name: at for name, at in files_of(out).items() if name.endswith("parquet")}
    assert cli("run", "--out", out) == 0
    assert before.items() <= files_of(out).items()
    assert sql(out, ROWS) == sql(finished, ROWS)
    assert statuses(out) == ["SUCCESS", "FAILURE"]


def test_the_ui_from_workspace_yaml_launches_a_backfill(out):
    next(out.glob("shards/qa_pairs/*")).unlink()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with urllib.request.urlopen(request, timeout=60) as reply:
            return json.load(reply)["data"]

    before, runs = files_of(out), len(statuses(out))
    command = [TOOLS / "dagster", "dev", "--port", str(port)]
    with subprocess.Popen(command, cwd=ROOT, env=environment(out)) as server:
        try:
            nodes = eventually(
                lambda: ask("{assetNodes {assetKey {path} partitionKeys}}")["assetNodes"]
            )
            assert {"assetKey": {"path": ["qa_pairs"]}, "partitionKeys": ["000000"]} in nodes
            ask("""mutation {launchPartitionBackfill(backfillParams:
                {assetSelection: [{path: ["qa_pairs"]}], partitionNames: ["000000"]}) {__typename}}""")
            eventually(lambda: statuses(out) == ["SUCCESS"] * (runs + 1))
        finally:
            # Killed outright: it ignores gentler signals when started from a background job.
            for process in [server, *psutil.Process(server.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    assert remade(before, out) == {"qa_pairs"}
