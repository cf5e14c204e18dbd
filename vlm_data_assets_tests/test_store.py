import os
import shutil
import subprocess
import sys

import duckdb
import pytest

from vlm_data_assets.defs.session import Session
from vlm_data_assets.files import replacing
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.pipeline.unattended import due
from vlm_data_assets.store import index
from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.folder import MARKER, Store
from vlm_data_assets_tests.conftest import cli, config, files_of, remade, sql
from vlm_data_assets_tests.stores import (
    FORMAT_1,
    ROWS,
    SPATIAL,
    VLM_DATA,
    garage_store,
    released_store,
    rewrite,
    shard_file,
)

pytest_plugins = ["vlm_data_assets_tests.small_store"]

COUNT = "select count(*) from qa_pairs"


def rerun(out, *more):
    return cli("run", "--out", out, *SPATIAL, *more)


def test_a_store_of_the_first_release_opens_whole_and_keeps_its_rows_until_a_run(tmp_path):
    out = released_store(tmp_path)
    assert files_of(out) == files_of(FORMAT_1 / "store")
    for stored in (FORMAT_1 / "store/shards").iterdir():
        rows = len(duckdb.read_parquet(str(shard_file(FORMAT_1 / "store", stored.name))))
        assert len(sql(out, f"from {stored.name}")) == rows > 0
    assert sql(out, "select parse_filename(source) from dropped where unit = 'photo'") == [
        ("page.jpg",)
    ]
    assert cli("check", "--out", out) == 0
    assert cli("trace", "garage.jpg", "--out", out) == 0
    assert cli("export", "--out", out) == 0
    assert due(State(Store.at(out)))[1] == 1  # It waits for a person.


def test_an_upgrade_keeps_the_work_that_has_not_changed(tmp_path):
    before = files_of(FORMAT_1 / "store")
    again = remade(before, garage_store(tmp_path))
    assert "qa_pairs" in again
    assert again.isdisjoint({"source_images", "filtered_images", "detections"})


def test_the_first_releases_rows_serve_again_when_a_photo_goes(tmp_path):
    out, found = released_store(tmp_path), "select label, score from detections order by all"
    (garage,) = sql(out, "select image_id from filtered_images")
    rows = sql(out, found.replace("order", "where image_id = ? order"), *garage)
    (tmp_path / "photos/page.jpg").unlink()
    assert rerun(out) == 0
    assert sql(out, "select photos, photos_reused from lineage where asset = 'detections'") == [
        (1, 1)
    ]
    assert sql(out, found) == rows


def test_any_command_relinks_a_moved_store(small, tmp_path):
    rows = sql(small, COUNT)
    moved = small.rename(tmp_path / "moved")
    assert cli("trace", "garage.jpg", "--out", moved) == 0
    assert sql(moved, COUNT) == rows


def test_the_catalog_and_the_instance_are_rebuilt_from_the_files(small):
    from dagster import AssetKey, DagsterInstance

    rows = sql(small, COUNT)
    (small / "catalog.duckdb").unlink()
    shutil.rmtree(small / "dagster")
    assert rerun(small) == 0
    assert sql(small, COUNT) == rows
    with DagsterInstance.from_config(str(small / "dagster")) as instance:
        assert instance.get_materialized_partitions(AssetKey("qa_pairs")) == {"000000"}
        assert instance.get_runs() == []
        assert not instance.telemetry_enabled


def test_damage_to_what_is_derived_is_mended(small):
    rows, before = sql(small, ROWS), files_of(small)
    for name in ("catalog.duckdb", ".catalog-twin.duckdb", ".catalog.json", ".index.sqlite"):
        (small / name).write_bytes(b"spoilt" * 1000)
        assert rerun(small) == 0
        assert (sql(small, ROWS), files_of(small)) == (rows, before)


@pytest.mark.parametrize(
    "spoil",
    [lambda data: data[: len(data) // 2], lambda data: data[:900] + bytes(8) + data[908:]],
    ids=["cut", "overwritten"],
)
def test_a_damaged_shard_file_is_noticed_and_remade_alone(small, spoil, capsys):
    rows, before, path = sql(small, ROWS), files_of(small), shard_file(small, "point_clouds")
    at = path.stat().st_mtime_ns
    path.write_bytes(spoil(path.read_bytes()))
    os.utime(path, ns=(at, at))
    assert rerun(small) == 0
    assert f"{path.name} is damaged" in capsys.readouterr().out
    assert (remade(before, small), sql(small, ROWS)) == ({"point_clouds"}, rows)


def test_what_was_made_from_other_rows_is_hidden_and_remade(small):
    rows, before = sql(small, "select value from measurements"), files_of(small)
    ((garage,),) = sql(small, "select image_id from scenes")
    doubled = lambda row: row | {"scale": 2 * row["scale"]}  # noqa: E731
    rewrite(shard_file(small, "scenes"), doubled, contents={garage: "on other hardware"})
    assert cli("run", "--out", small, "--select", "scenes") == 0
    assert sql(small, "from qa_pairs") == []
    assert rerun(small) == 0
    assert remade(before, small) == {"scenes", "point_clouds", "measurements", "qa_pairs"}
    assert sql(small, "select value from measurements") != rows


def test_a_rerun_opens_no_shard_file(small, monkeypatch):
    monkeypatch.setattr(index, "read_whole", None)
    monkeypatch.setattr(index, "read_footers", None)
    assert rerun(small) == 0


def test_a_store_with_no_plan_publishes_and_loses_no_file(small):
    before = files_of(small)
    (small / "plan.parquet").unlink()
    Session(Store.at(small)).publish()
    assert (sql(small, COUNT), files_of(small)) == ([(0,)], before)


def test_a_catalog_that_a_person_wrote_to_is_set_aside(small):
    with duckdb.connect(small / "catalog.duckdb") as catalog:
        catalog.execute("create table mine as select 42")
    assert rerun(small) == 0
    (aside,) = small.glob("catalog.edited-*.duckdb")
    with duckdb.connect(aside) as catalog:
        assert catalog.execute("from mine").fetchall() == [(42,)]
    assert sql(small, COUNT)[0][0] > 0


def person(out, writes):
    script = f"import duckdb; c = duckdb.connect({str(out / 'catalog.duckdb')!r}, read_only={not writes})\n"
    script += (
        "c.execute('create table mine as select 42')\n" * writes + "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", script], **pipes)
    process.stdout.readline()
    return process


@pytest.mark.parametrize("writes", [False, True])
def test_an_open_catalog_blocks_no_run(small, tmp_path, writes):
    with person(small, writes) as other:
        assert rerun(small, "--config", config(tmp_path, "questions: {rows_per_photo: 2}")) == 0
        ((settings,),) = sql(small, "select settings from lineage where asset = 'qa_pairs'")
        assert '"rows_per_photo": 2,' in settings
        other.kill()
    for aside in small.glob("catalog.edited-*.duckdb"):
        with duckdb.connect(aside) as catalog:
            assert catalog.execute("from mine").fetchall() == [(42,)]
    assert len(list(small.glob("catalog.edited-*.duckdb"))) == writes


def test_a_writer_who_comes_after_the_swap_blocks_no_query(small):
    with person(small, writes=True) as other:
        assert query(Store.at(small), "from qa_pairs")
        other.kill()


def test_a_second_run_waits_for_the_first(small):
    with Store.at(small).locked():
        command = [*VLM_DATA, "run", "--out", small, *SPATIAL]
        second = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert "Waiting for another run" in second.stdout.readline()
    assert "Nothing to do" in second.communicate()[0]


def test_a_newer_format_is_refused_by_name(tmp_path, samples, capsys):
    (tmp_path / MARKER).write_text('{"format_version": 99}')
    assert cli("run", samples, "--out", tmp_path) == 1
    assert "format version 99" in capsys.readouterr().err


def test_a_users_own_files_are_never_overwritten(tmp_path, samples, photos):
    (tmp_path / "settings.yaml").write_text("seed: 1")
    assert cli("run", samples, "--out", tmp_path) == 1
    assert cli("run", photos, "--out", photos) == 1
    assert len(list(photos.iterdir())) == 6


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError), replacing(path) as partial:
        partial.write_text("half")
        raise OSError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file", "old")]
