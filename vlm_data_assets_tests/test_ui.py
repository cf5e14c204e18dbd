"""`vlm-data ui` with its real daemon, and the report page, in Chromium."""

import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

import dagster as dg
import psutil
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from playwright.sync_api import expect, sync_playwright

from vlm_data_assets.defs import daemon
from vlm_data_assets.defs.webserver import ask
from vlm_data_assets.pipeline.stages import with_upstream
from vlm_data_assets.speed.ui import Ui
from vlm_data_assets_tests.conftest import cli, config, files_of, remade, sql
from vlm_data_assets_tests.stores import (
    FORMAT_1,
    SPATIAL,
    VLM_DATA,
    eventually,
    free_ports,
    garage_store,
    listens_on,
    noise_photos,
    rewrite,
    running,
    shard_file,
)
from vlm_data_assets_tests.test_dagster import runs

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        own = browser.new_page()
        own.set_default_timeout(180_000)
        yield own
        browser.close()


def staleness(port):
    keys = " ".join(f'{{path: ["{name}"]}}' for name in with_upstream("qa_pairs"))
    fields = 'assetKey {path} staleStatus(partition: "000000")'
    nodes = ask(port, f"{{assetNodes(assetKeys: [{keys}]) {{{fields}}}}}")
    return {node["assetKey"]["path"][0]: node["staleStatus"] for node in nodes["assetNodes"]}


@contextmanager
def ui(out, *more):
    (port,) = free_ports(1)
    # As a shell starts a background job.
    ignoring = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    with running(
        [*VLM_DATA, "ui", "--out", out, "--port", port, *more], preexec_fn=ignoring
    ) as server:
        eventually(lambda: ask(port, "{assetNodes {id}}")["assetNodes"])
        assert listens_on(server) == {"127.0.0.1"}
        assert any(
            daemon.__name__ in one.cmdline() for one in psutil.Process(server.pid).children()
        )
        yield port
        server.terminate()
        assert server.wait(120) == 0


def test_a_person_materializes_a_shard_and_the_daemon_takes_new_photos(page, tmp_path):
    out = garage_store(tmp_path)
    shard_file(out, "qa_pairs").unlink()
    before = files_of(out)
    watching = "automation: {sensor: true, select: [source_images], interval_s: 1, quiet_s: 1}\n"
    with ui(out, "--config", config(tmp_path, watching)) as port:
        assert set(staleness(port).values()) == {"FRESH"}
        shard = f"http://127.0.0.1:{port}/assets/qa_pairs?view=partitions&partition=000000"
        page.goto(shard)
        page.get_by_role("button", name="Materialize").first.click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("button", name="All", exact=True).click()
        dialog.get_by_role("button", name=re.compile("^Launch (1 run|backfill)")).click()
        eventually(lambda: any(job != "catch_up" for job, _ in runs(out)))
        noise_photos(tmp_path / "photos", 3)
        eventually(lambda: list(out.glob("shards/source_images/000001-*")))
        eventually(lambda: {status for _, status in runs(out)} == {"SUCCESS"})

        page.goto(shard)
        page.get_by_text("sample_rows").first.wait_for()  # Only a run's success records them.
        picture = page.get_by_alt_text("A photo of the shard").first
        page.get_by_text("[Show Markdown]").click()
        assert eventually(lambda: picture.evaluate("image => image.naturalWidth"), 10) == 320
        assert remade(before, out) == {"qa_pairs", "source_images"}
        assert sql(out, "select count(*) from source_images") == [(5,)]

        (out / "settings.yaml").write_text(watching + "questions: {margin: 3}")
        eventually(lambda: staleness(port).get("qa_pairs") == "STALE")
        assert staleness(port)["measurements"] == "FRESH"

        Ui(port, 0).backfill("qa_pairs", ["000000"])
        eventually(lambda: staleness(port).get("qa_pairs") == "FRESH")


def test_the_daemon_sleeps_until_a_backfill_is_launched(tmp_path):
    with dg.instance_for_test(temp_dir=str(tmp_path)) as instance, ThreadPoolExecutor() as pool:
        alarm = daemon.Alarm(threading.Event(), instance)
        try:
            alarm.wait(3600)  # The first look is always news.
            asleep = pool.submit(alarm.wait, 3600)
            assert not wait([asleep], 3 * daemon.LOOK_SECONDS).done
            instance.add_backfill(
                PartitionBackfill("b", BulkActionStatus.REQUESTED, False, {}, 0.0)
            )
            assert wait([asleep], 120).done
        finally:
            alarm.shutdown.set()


@pytest.mark.slow
def test_the_schedule_turns_new_photos_into_questions(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    out, own = (
        tmp_path / "out",
        "automation: {schedule: '* * * * *', select: [qa_pairs], quiet_s: 1}",
    )
    with ui(out, inbox, "--config", config(tmp_path, own)):
        shutil.copy(FORMAT_1 / "photos/garage.jpg", inbox)
        eventually(lambda: (out / "report.html").exists() and sql(out, "from qa_pairs"), 600)


def test_markup_stays_text_on_the_report_page(page, tmp_path):
    out = garage_store(tmp_path)
    (tmp_path / "photos/garage.jpg").rename(tmp_path / f"photos/{MARKUP}.jpg")
    rewrite(shard_file(out, "captions"), lambda row: row | {"caption": f"the {MARKUP}"})
    assert cli("run", "--out", out, *SPATIAL) == 0
    page.goto((out / "report.html").as_uri())
    expect(page.get_by_role("heading", name=f"{MARKUP}.jpg")).to_be_visible()
    expect(page.get_by_text(f"the {MARKUP}").first).to_be_visible()
    assert page.title() != "run"
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
