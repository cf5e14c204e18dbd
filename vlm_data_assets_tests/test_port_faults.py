"""One test for each fault that has been seen in other ports of SpatialVLM."""

import random
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from vlm_data_assets.errors import RunError
from vlm_data_assets.geometry import measures
from vlm_data_assets.geometry.measures import BETWEEN, NEEDS_GRAVITY
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.metric_depth import MetricDepth
from vlm_data_assets.photos.record import Photo, each
from vlm_data_assets.spatial.measurements import bodies_of
from vlm_data_assets.spatial.point_clouds import points_of
from vlm_data_assets.spatial.rounding import say_length
from vlm_data_assets_tests.conftest import cli, sql
from vlm_data_assets_tests.synthetic import Room
from vlm_data_assets_tests.test_questions import asked


@pytest.fixture(scope="module")
def room():
    return Room().photo()


@pytest.fixture(scope="module")
def rows(room):
    return [row for seed in range(60) for row in asked(room, seed)]


def test_height_is_not_answered_with_width(rows):
    for measure, metres in (("height", 1.6), ("width", 0.5)):
        said = [r["meters"] for r in rows if (r["measure"], r["object_ids"]) == (measure, [0])]
        assert said and said == approx([metres] * len(said), rel=0.15)


def test_relative_depth_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "depth_anything"}')
    with pytest.raises(RunError, match="relative depth"):
        MetricDepth(Checkpoint(str(tmp_path), "main"), None, 320)


def test_front_and_behind_are_not_swapped(rows):
    own = [r for r in rows if r["question_type"] == "front_choice" and 1 in r["object_ids"]]
    assert own
    assert all(re.search("crate|locker|notice", row["answer"])[0] == "crate" for row in own)


@pytest.mark.parametrize("pitch", [-15, 0, 12])
def test_a_wall_is_not_taken_for_the_floor(pitch):
    notice = {"notice": ((0.3, 5.0, 1.2), (0.7, 5.02, 1.5))}
    assert Room(pitch, floor=False, boxes=notice).photo().one("scenes")["up"] is None


def test_a_small_floor_beats_a_large_wall():
    room = Room(pitch=0, wall=5.2)
    assert room.photo().one("scenes")["up"] == approx(room.up, abs=0.02)


def test_starred_types_need_a_level_surface():
    found = {row["measure"] for row in asked(Room(floor=False).photo())}
    assert found and not found & set(NEEDS_GRAVITY)


def test_captions_stay_on_their_objects_after_one_is_dropped():
    photo = Room().photo()
    photo.inputs["captions"] = photo["captions"][:0:-1]
    photo.inputs["measurements"] = [f for f in photo["measurements"] if 0 not in f["object_ids"]]
    heights = [row for row in asked(photo) if row["question_type"] == "height_estimate"]
    assert {("crate" in row["question"], row["meters"] > 0.4) for row in heights} == {
        (True, True),
        (False, False),
    }


def test_distance_is_the_same_both_ways(room):
    clouds = {i: points_of(cloud) for i, cloud in room.by("point_clouds").items()}
    a, b, _ = bodies_of(room, room.one("scenes"), clouds).values()
    for measure in BETWEEN:
        assert measures.between(measure, a, b)[0] == approx(measures.between(measure, b, a)[0])


def test_no_false_precision():
    said = {say_length(0.6013, 0.12, False, random.Random(seed))[0] for seed in range(20)}
    assert said == {"60 centimeters"}


def test_near_ties_are_not_answered_as_facts():
    boxes = {
        "locker": ((-1.3, 4, 0), (-0.8, 4.02, 1.0)),
        "crate": ((0.5, 4, 0), (1.03, 4.02, 1.05)),
    }
    photo = Room(boxes=boxes).photo(sensed=False)
    compared = {
        row["measure"] for seed in range(9) for row in asked(photo, seed) if row.get("sign")
    }
    assert compared == {"lateral"}


def test_the_seed_decides_the_rows(room):
    assert asked(room, 1) == asked(Room().photo(), 1) != asked(room, 2)


def test_one_exception_costs_one_photo():
    def work(photo):
        photo.rows = [{"inverse": np.linalg.inv([[float(photo.image_id)]])}]

    batch = [Photo(name, None, {}) for name in "101"]
    each(batch, work)
    assert [len(photo.rows) for photo in batch] == [1, 0, 1]
    assert [reason for _, reason, _ in batch[1].drops] == ["degenerate geometry"]


def test_dotted_names_share_no_key(samples, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    Image.open(samples / "coffee.png").save(folder / "a.1.jpg")
    shutil.copy(samples / "chelsea.png", folder / "a.2.jpg")
    assert cli("run", folder, "--out", tmp_path / "out", "--select", "source_images") == 0
    assert sql(tmp_path / "out", "select count(distinct image_id) from source_images") == [(2,)]


def test_the_right_choice_is_not_always_first(rows):
    def first_named(text):
        return re.search("crate|locker|notice", text)[0]

    choices = [row for row in rows if row["question_type"].endswith("choice")]
    firsts = [first_named(row["question"]) == first_named(row["answer"]) for row in choices]
    assert np.mean(firsts) == approx(0.5, abs=0.04)
