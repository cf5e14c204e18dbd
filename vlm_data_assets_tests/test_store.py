import shutil
import subprocess
import sys

import duckdb
import pytest

from vlm_data_assets.files import replacing
from vlm_data_assets.store.folder import MARKER, Store
from vlm_data_assets_tests.conftest import cli, config, sql

COUNT = "select count(*) from qa_pairs"


def test_any_command_relinks_a_moved_store(out, tmp_path):
    rows = sql(out, COUNT)
    moved = out.rename(tmp_path / "moved")
    assert cli("trace", "coffee.png", "--out", moved) == 0
    assert sql(moved, COUNT) == rows


def test_the_catalog_and_the_instance_are_rebuilt_from_the_files(out):
    from dagster import AssetKey, DagsterInstance

    rows = sql(out, COUNT)
    (out / "catalog.duckdb").unlink()
    shutil.rmtree(out / "dagster")
    assert cli("run", "--out", out) == 0
    assert sql(out, COUNT) == rows
    with DagsterInstance.from_config(str(out / "dagster")) as instance:
        assert instance.get_materialized_partitions(AssetKey("qa_pairs")) == {"000000"}
        assert instance.get_runs() == []
        assert not instance.telemetry_enabled


def test_a_catalog_that_a_person_wrote_to_is_set_aside(out):
    with duckdb.connect(out / "catalog.duckdb") as catalog:
        catalog.execute("create table mine as select 42")
    assert cli("run", "--out", out) == 0
    (aside,) = out.glob("catalog.edited-*.duckdb")
    with duckdb.connect(aside) as catalog:
        assert catalog.execute("from mine").fetchall() == [(42,)]
    assert sql(out, COUNT)[0][0] > 0


@pytest.mark.parametrize("writes", [False, True])
def test_an_open_catalog_blocks_no_run(out, tmp_path, writes):
    script = f"import duckdb; c = duckdb.connect({str(out / 'catalog.duckdb')!r}, read_only={not writes})\n"
    script += (
        "c.execute('create table mine as select 42')\n" * writes + "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as person:
        person.stdout.readline()
        assert (
            cli("run", "--out", out, "--config", config(tmp_path, "questions: {rows_per_photo: 2}"))
            == 0
        )
        ((settings,),) = sql(out, "select settings from lineage where asset = 'qa_pairs'")
        assert '"rows_per_photo": 2,' in settings
        person.kill()
    for aside in out.glob("catalog.edited-*.duckdb"):
        with duckdb.connect(aside) as catalog:
            assert catalog.execute("from mine").fetchall() == [(42,)]
    assert len(list(out.glob("catalog.edited-*.duckdb"))) == writes


def test_a_second_run_waits_for_the_first(out):
    command = [sys.executable, "-m", "vlm_data_assets.cli", "run", "--out", out]
    with Store.at(out).locked():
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
