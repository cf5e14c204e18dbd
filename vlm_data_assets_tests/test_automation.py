"""The sensor's ticks and the job that it launches. test_ui.py has the real daemon."""

import shutil
from dataclasses import replace

import dagster as dg
import pytest

from vlm_data_assets.defs import automation
from vlm_data_assets.defs.instance import open_instance
from vlm_data_assets.photos.plan import add_source
from vlm_data_assets.pipeline.stages import STAGES
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.pipeline.unattended import due
from vlm_data_assets.store.folder import Store
from vlm_data_assets_tests.conftest import cli, files_of, sql
from vlm_data_assets_tests.stores import READ, garage_store, noise_photos, shard_file

COUNT = "select count(*) from source_images"


def settle(out, quiet_s=0, select="source_images", more=""):
    text = f"automation: {{select: [{select}], quiet_s: {quiet_s}}}\n{more}"
    (out / "settings.yaml").write_text(text)


def tick(out):
    """Whether the run that the sensor asked for succeeded, or why it asked for none."""
    with open_instance(store := Store.at(out)) as instance:
        found = automation.look(store, instance)
        if isinstance(found, dg.SkipReason):
            return found.skip_message
        job = automation.definitions(store).resolve_job_def(automation.JOB)
        return job.execute_in_process(None, instance, tags=found.tags, raise_on_error=False).success


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (store := Store.at(tmp_path / "out")).create()
    add_source(store, str(folder))
    settle(store.root)
    return folder


def test_new_photos_are_made_once_and_a_lost_file_again(inbox):
    out = inbox.with_name("out")
    assert tick(out) is True
    noise_photos(inbox, 2)
    assert tick(out) is True
    before = files_of(out)
    assert "No new photos" in tick(out)
    noise_photos(inbox, 1, start=2)
    with Store.at(out).locked():
        assert "Another run" in tick(out)
    assert tick(out) is True
    assert before.items() < files_of(out).items()
    (out / next(iter(before))).unlink()
    assert tick(out) is True
    assert sql(out, COUNT) == [(3,)]


def test_a_file_that_is_arriving_is_left_and_a_move_loses_nothing(inbox):
    out = inbox.with_name("out")
    assert cli("run", noise_photos(inbox, 7), "--out", out, *READ) == 0
    settle(out, quiet_s=3600)
    before = files_of(out)
    for photo in list(inbox.iterdir()):
        photo.rename(photo.with_name(f"moved {photo.name}"))
    (inbox / "half.png").write_bytes((inbox / "moved 0.png").read_bytes()[:300])
    assert tick(out) is True
    assert (sql(out, COUNT), sql(out, "from dropped")) == ([(7,)], [])
    noise_photos(inbox, 1, start=7)
    (inbox / "7.png").replace(inbox / "half.png")
    settle(out)
    assert tick(out) is True
    assert sql(out, COUNT) == [(8,)]
    assert before.items() < files_of(out).items()


def test_an_unmounted_source_fails_one_run_and_removes_nothing(inbox):
    out = inbox.with_name("out")
    assert cli("run", noise_photos(inbox, 2), "--out", out, *READ) == 0
    shutil.rmtree(inbox)
    assert tick(out) is False
    assert "tried again later" in tick(out)
    assert sql(out, COUNT) == [(2,)]


def test_finished_work_waits_for_a_person_but_repairs_do_not(tmp_path, monkeypatch):
    out = garage_store(tmp_path)

    def work(more=""):
        settle(out, select="qa_pairs", more=more)
        return due(State(Store.at(out)))

    assert work() == ({}, 0)
    assert work("seed: 1") == work("cameras: [{height_m: 1.5}]") == ({}, 1)
    with monkeypatch.context() as upgrade:
        upgrade.setitem(STAGES, "scenes", replace(STAGES["scenes"], version=99))
        assert work() == ({}, 1)
    shard_file(out, "qa_pairs").unlink()
    assert work() == ({"000000": ("qa_pairs",)}, 0)
    assert work("seed: 1") == ({}, 1)


def test_the_schedule_launches_the_same_job(inbox):
    out = inbox.with_name("out")
    (out / "settings.yaml").write_text("automation: {schedule: '*/5 * * * *'}")
    (schedule,) = automation.definitions(Store.at(out)).schedules
    assert (schedule.job_name, schedule.default_status.value) == (automation.JOB, "RUNNING")
    with open_instance(Store.at(out)) as instance:
        assert len(schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests) == 1


def test_a_run_that_died_as_it_started_does_not_block_the_sensor_for_ever(inbox, monkeypatch):
    with open_instance(store := Store.at(inbox.with_name("out"))) as instance:
        job = automation.definitions(store).resolve_job_def(automation.JOB)
        instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTING)
    assert "has not ended" in tick(store.root)
    monkeypatch.setattr(automation, "START_SECONDS", -60)
    tick(store.root)
    assert tick(store.root) is True
