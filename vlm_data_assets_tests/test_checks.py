import pytest

from vlm_data_assets.errors import RunError
from vlm_data_assets.pipeline.checks import check_store, require_passing
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.pipeline.work import spatial_vlm
from vlm_data_assets.spatial.question_types import QUESTION_TYPES
from vlm_data_assets.store.folder import Store
from vlm_data_assets_tests.conftest import cli
from vlm_data_assets_tests.stores import SPATIAL, released_store, rewrite, shard_file

pytest_plugins = ["vlm_data_assets_tests.small_store"]


def failures(out):
    outcomes = check_store(State(Store.at(out)))
    return {name for name, (passed, _) in outcomes.items() if not passed}


def failures_after(out, asset, change):
    path = shard_file(out, asset)
    whole = path.read_bytes()
    rewrite(path, change)
    found = failures(out)
    path.write_bytes(whole)
    return found


def test_the_real_models_rows_pass_every_check(finished):
    outcomes = check_store(State(Store.at(finished)))
    assert len(outcomes) > 10
    assert all(passed for passed, _ in outcomes.values()), outcomes


def test_each_fault_fails_its_own_check(out):
    for asset, change, failed in [
        ("objects", lambda row: row | {"box": [0, 0, 9000, 50]}, "objects.boxes_inside"),
        ("point_clouds", lambda row: row | {"object_id": 999}, "point_clouds.ids_join"),
        ("qa_pairs", lambda row: row | {"row_id": "same"}, "qa_pairs.ids_join"),
        ("qa_pairs", lambda row: row | {"sign": row["sign"] and -row["sign"]}, "qa_pairs.answers_agree"),
        ("qa_pairs", lambda row: row | {"meters": row["meters"] and 1.05 * row["meters"]}, "qa_pairs.answers_agree"),
        ("measurements", lambda row: row | {"value": 3 * row["value"]}, "qa_pairs.answers_agree"),
    ]:  # fmt: skip
        assert failures_after(out, asset, change) == {failed}


def test_shares_fail_once_there_are_enough_rows(tmp_path):
    small = released_store(tmp_path)
    (small / "settings.yaml").write_text("checks: {min_sample: 2, max_drop_rate: 0.4}")
    assert failures(small) == {"qa_pairs.drop_rate"}
    kind = next(kind for kind in QUESTION_TYPES if kind.family == "predicate")
    always_yes = {"question_type": kind.name, "sign": kind.sign}
    assert "qa_pairs.balance" in failures_after(small, "qa_pairs", lambda row: row | always_yes)
    with pytest.raises(RunError, match=r"50% of 2 photos have no row.*checks.max_drop_rate"):
        require_passing(State(Store.at(small)))


def test_a_wrong_row_fails_the_command_and_the_export(small, capsys):
    rewrite(shard_file(small, "qa_pairs"), lambda row: row | {"answer": "Perhaps."})
    assert cli("check", "--out", small) == 1
    assert "FAILED  qa_pairs.answers_agree" in capsys.readouterr().out
    assert cli("export", "--out", small) == 1
    assert "qa_pairs.answers_agree" in capsys.readouterr().err
    assert not list(small.glob("exports/**/*.parquet"))


def test_a_stage_that_makes_a_wrong_row_fails_the_run(small, monkeypatch, capsys):
    def misname(work, photos):
        make(work, photos)
        photos[0].rows[0]["object_ids"] = [999]

    make = spatial_vlm.measurements
    monkeypatch.setattr(spatial_vlm, "measurements", misname)
    shard_file(small, "measurements").unlink()
    assert cli("run", "--out", small, *SPATIAL) == 1
    assert "measurements: ids_join" in capsys.readouterr().err
