"""`vlm-data` on the real models."""

import errno
import json
import re
import shutil

import pyarrow.parquet as pq
import pytest
import trimesh
from PIL import Image
from pycocotools import mask as rle
from ruamel.yaml import YAML

from vlm_data_assets.pipeline import shard_job
from vlm_data_assets.pipeline.stages import TRAINING_DATA, with_upstream
from vlm_data_assets.spatial.wordings import WORDINGS_FILE
from vlm_data_assets.store.schemas import SCHEMAS
from vlm_data_assets_tests.conftest import cli, config, files_of, remade, sql
from vlm_data_assets_tests.stores import FORMAT_1, READ, ROWS, SPATIAL, garage_store

pytest_plugins = ["vlm_data_assets_tests.small_store"]

OF_GARAGE = "join source_images using (image_id) where source like '%motorcycle_left.png'"


def test_the_garage_yields_questions_and_a_page_does_not(finished):
    assert any(
        "motorcycle" in text
        for (text,) in sql(finished, f"select question from qa_pairs {OF_GARAGE}")
    )
    dropped = sql(
        finished, "select parse_filename(source) from dropped where reason = 'not a scene'"
    )
    assert sorted(dropped) == [("logo.png",), ("page.png",)]


def test_every_photo_has_rows_or_a_reason(finished):
    unexplained = """from source_images anti join qa_pairs using (image_id)
        anti join (from dropped where unit = 'photo') using (image_id)"""
    assert sql(finished, unexplained) == []


def test_masks_and_boxes_are_at_the_photos_size(tmp_path, samples):
    (tmp_path / "large").mkdir()
    Image.open(samples / "motorcycle_left.png").resize((2964, 2000)).save(tmp_path / "large/a.jpg")
    assert cli("run", tmp_path / "large", "--out", tmp_path / "out", "--select", "objects") == 0
    ((box, counts),) = sql(
        tmp_path / "out", "select box, mask from objects where label = 'motorcycle'"
    )
    x, y, width, height = rle.toBbox({"size": [2000, 2964], "counts": counts})
    assert [x, y, x + width, y + height] == pytest.approx(box, abs=120)
    assert width > 2000


def test_a_rerun_does_nothing_and_says_so(out, photos, capsys):
    before, rows = files_of(out), sql(out, ROWS)
    assert cli("run", photos, "--out", out) == 0
    assert "Nothing to do." in capsys.readouterr().out
    assert (files_of(out), sql(out, ROWS)) == (before, rows)


def test_new_wordings_rerun_no_model_and_are_remembered(small, tmp_path):
    (tmp_path / "own.yaml").write_text(WORDINGS_FILE.read_text().replace('?"', ', please?"'))
    before = files_of(small)
    assert (
        cli(
            "run",
            *SPATIAL,
            "--out",
            small,
            "--config",
            config(tmp_path, "questions: {wordings: own.yaml}"),
        )
        == 0
    )
    assert remade(before, small) == {"qa_pairs"}
    assert len(files_of(small)) == len(before)
    assert cli("run", *SPATIAL, "--out", small) == 0
    assert sql(small, "from qa_pairs where question like '%please?%'")


def test_rows_do_not_depend_on_shards_or_workers(finished, photos, tmp_path, capfd):
    own = config(tmp_path, "photos: {shard_size: 2}\ncompute: {devices: [cpu, cpu]}")
    assert cli("run", photos, "--out", tmp_path / "out", "--config", own, *SPATIAL) == 0
    assert sql(tmp_path / "out", ROWS) == sql(finished, ROWS)
    assert capfd.readouterr().err == ""


def test_a_deleted_photo_leaves_no_rows_and_reruns_no_model(out, photos):
    ((garage,),) = sql(out, f"select distinct image_id from qa_pairs {OF_GARAGE}")
    (photos / "motorcycle_left.png").unlink()
    assert cli("run", "--out", out) == 0
    assert sql(out, "select distinct photos, photos_reused from lineage") == [(5, 5)]
    for path in out.glob("shards/*/*"):
        assert garage not in pq.read_table(path)["image_id"].to_pylist()


def test_a_changed_photo_joins_a_new_shard(tmp_path):
    out, garage = garage_store(tmp_path), tmp_path / "photos/garage.jpg"
    Image.open(garage).rotate(180).save(garage)
    assert cli("run", "--out", out, "--select", "source_images") == 0
    assert sql(out, "select shard from source_images where source like '%garage.jpg'") == [
        ("000001",)
    ]
    assert sql(out, "from objects anti join source_images using (image_id)") == []


def test_a_full_disk_fails_the_run_and_keeps_the_old_rows(small, tmp_path, monkeypatch, capsys):
    rows, write = sql(small, ROWS), shard_job.write_table

    def fill_disk(path, *arguments, **footer):
        if "measurements" in str(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *arguments, **footer)

    monkeypatch.setattr(shard_job, "write_table", fill_disk)
    assert (
        cli(
            "run",
            *SPATIAL,
            "--out",
            small,
            "--config",
            config(tmp_path, "objects: {ignore: [motorcycle]}"),
        )
        == 1
    )
    assert capsys.readouterr().err == "vlm-data: [Errno 28] No space left on device\n"
    assert sql(small, ROWS) == rows
    assert sql(small, "from objects where label = 'motorcycle'")
    monkeypatch.undo()
    before = files_of(small)
    assert cli("run", *SPATIAL, "--out", small) == 0
    assert remade(before, small) == {"measurements", "qa_pairs"}
    assert sql(small, "from objects where label = 'motorcycle'") == []


def test_a_model_that_will_not_load_is_no_drop(photos, tmp_path, capsys):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/config.json").write_text('{"model_type": "bert"}')
    own, out = config(tmp_path, "models: {detector: broken}"), tmp_path / "out"
    assert cli("run", photos, "--out", out, "--config", own, "--select", "detections") == 1
    assert re.search("detector model .*broken will not load.*bert", capsys.readouterr().err)
    assert sql(out, "select asset from lineage") == [("source_images",)]
    assert sql(out, "from dropped") == []


def test_odd_names_and_a_store_inside_its_source(tmp_path):
    source = tmp_path / "my 'photos' [1]"
    (nested := source / "été 写真").mkdir(parents=True)
    shutil.copy(FORMAT_1 / "photos/garage.jpg", photo := nested / '<img src=x> "a" *.PNG')
    out = source / "k=v [out]'"
    shutil.copytree(FORMAT_1 / "store", out)
    for _ in range(2):
        assert cli("run", source, "--out", out, *SPATIAL, "--prune") == 0
    assert sql(out, "select source from shard_plan") == [(str(photo),)]
    assert sql(out, "from qa_pairs")
    page = (out / "report.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r'src=(?!"data:|x&gt;)', page)
    assert "from above" in page


def test_a_shard_with_no_rows_has_the_declared_schema(tmp_path, samples):
    assert cli("run", samples / "page.png", "--out", tmp_path, *SPATIAL) == 0
    for asset in with_upstream("qa_pairs"):
        (path,) = tmp_path.glob(f"shards/{asset}/*")
        assert pq.read_schema(path).equals(SCHEMAS[asset])
        assert pq.read_metadata(path).metadata[b"format_version"] == b"1"
    assert sql(tmp_path, "from qa_pairs") == []


def test_a_pilot_projects_the_full_run(photos, tmp_path, capsys):
    assert cli("run", photos, "--out", tmp_path / "out", "--sample", 2, *READ) == 0
    assert re.search(
        r"Projected for all 6 files: [\d.]+ worker hours, [\d.]+ .B", capsys.readouterr().out
    )
    assert sql(tmp_path / "out", "select count(*) from source_images") == [(2,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("questions: {rows_per_foto: 3}", "unknown key questions.rows_per_foto"),
        ("seed: many", "seed: Input should be a valid integer"),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("cameras: [{height_m: 150}]", "height_m is 150, but it is in metres"),
    ],
)
def test_a_bad_setting_is_named(samples, tmp_path, capsys, text, message):
    assert cli("run", samples, "--out", tmp_path / "out", "--config", config(tmp_path, text)) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_trace_follows_a_row_back(finished, capsys):
    row_id, ids = sql(finished, f"select row_id, object_ids from qa_pairs {OF_GARAGE}")[0]
    assert cli("trace", row_id, "--out", finished) == 0
    found = YAML().load(capsys.readouterr().out)
    assert found["photo"]["source"].endswith("motorcycle_left.png")
    assert [one["object_id"] for one in found["objects"]] == sorted(ids)
    assert found["lineage"]["depth_maps"]["models"]["depth"]["name"] == "Intel/zoedepth-nyu-kitti"
    assert found["lineage"]["depth_maps"]["precision"] in ("bf16", "f32")
    assert found["lineage"]["qa_pairs"]["settings"]["seed"] == 0
    assert cli("trace", "'; drop table lineage; --", "--out", finished) == 1


@pytest.mark.parametrize("kind", TRAINING_DATA)
def test_trace_takes_a_row_of_any_kind(finished, capsys, kind):
    ((row_id, image_id),) = sql(finished, f"select row_id, image_id from {kind} limit 1")
    assert cli("trace", row_id, "--out", finished) == 0
    found = YAML().load(capsys.readouterr().out)
    assert (found["row"]["row_id"], found["photo"]["image_id"]) == (row_id, image_id)
    assert kind in found["lineage"]


def test_point_clouds_open_as_ply(finished, tmp_path):
    assert cli("ply", "motorcycle_left.png", "--out", finished, "--to", tmp_path) == 0
    widths = [trimesh.load(path).extents[0] for path in tmp_path.iterdir()]
    assert 1 < max(widths) < 3


def test_other_models_are_unmeasured(small, tmp_path, capsys):
    own = config(tmp_path, "models: {depth: {name: Intel/zoedepth-nyu-kitti, side: 384}}")
    assert cli("run", "--out", small, "--config", own, "--select", "objects") == 0
    assert "accuracy unmeasured" in capsys.readouterr().out
    assert json.loads((small / "vlm-data-store.json").read_text())["revisions"]


def test_the_benchmark_prints_stages_and_a_ratio(samples, capsys):
    source = samples / "motorcycle_left.png"
    assert cli("benchmark", source, "--quick", "--baseline", "cp {photos} {out}") == 0
    assert re.search(
        r"(?s)depth_maps +[\d.]+ s a photo.*GB.*baseline.*x as long", capsys.readouterr().out
    )
