"""The labels against depth sensors, by an independent referee."""

import json
import subprocess
import sys

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from vlm_data_assets_tests.conftest import SHARED, cli, config, needs_shared, sql
from vlm_data_assets_tests.stores import SPATIAL

pytestmark = needs_shared


@pytest.fixture(scope="module")
def rgbd(tmp_path_factory):
    out = tmp_path_factory.mktemp("rgbd")
    assert cli("run", SHARED / "data/rgbd/photos", "--out", out, *SPATIAL) == 0
    return out


def test_labels_agree_with_the_sensor(rgbd):
    command = [
        sys.executable,
        SHARED / "tools/referee.py",
        "spatial",
        rgbd,
        SHARED / "data/rgbd/truth",
    ]
    found = json.loads(subprocess.check_output([*command, "--json"]))["all"]
    # A little under the documented figures, which move by a point or two between processors.
    assert found["comparisons_right"]["percent"] >= 97
    assert found["numbers_within_2x"]["percent"] >= 96
    assert found["numbers_within_25"]["percent"] >= 77
    assert found["comparisons_right"]["photos_covered_percent"] >= 57
    assert found["numbers_within_25"]["photos_covered_percent"] >= 75


def test_the_filter_keeps_scenes_and_little_else(rgbd, tmp_path):
    assert (
        cli("run", SHARED / "data/not_scenes", "--out", tmp_path, "--select", "filtered_images")
        == 0
    )
    assert len(sql(tmp_path, "from filtered_images")) <= 1
    assert len(sql(rgbd, "from filtered_images")) >= 49


def test_the_text_alone_does_not_answer_left_right_front_or_behind(rgbd, tmp_path):
    rows = []
    for count in range(40, 200, 20):  # Each draws other rows, and reruns no model.
        own = config(
            tmp_path, f"questions: {{rows_per_photo: {count}, imperial_share: {count / 200}}}"
        )
        assert cli("run", "--out", rgbd, "--config", own, *SPATIAL) == 0
        rows += sql(
            rgbd,
            """select image_id, question, sign from qa_pairs
            where measure in ('lateral', 'range') and sign is not null""",
        )
    photos, questions, signs = zip(*sorted(set(rows)), strict=True)
    reader = make_pipeline(CountVectorizer(ngram_range=(1, 2)), LogisticRegression(max_iter=1000))
    scores = cross_val_score(reader, questions, signs, groups=photos, cv=GroupKFold(5))
    assert scores.mean() <= 0.55
