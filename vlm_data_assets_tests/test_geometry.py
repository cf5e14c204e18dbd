import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as rle
from pytest import approx

from vlm_data_assets.geometry import masks
from vlm_data_assets.geometry.camera import Camera, level_axes, pitch_and_roll, up_from
from vlm_data_assets.geometry.clouds import ends_at_frame, hidden_sides, main_cluster, unsmeared
from vlm_data_assets.geometry.measures import height_doubt
from vlm_data_assets.geometry.scale import settle
from vlm_data_assets.spatial.measurements import measure_scene
from vlm_data_assets.spatial.vocabulary import vocabulary
from vlm_data_assets_tests.synthetic import FOCAL, PANELS, Room, facts_of


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(np.dot(a, b), -1, 1)))


@pytest.mark.parametrize(("pitch", "roll"), [(5, 0), (12, 8), (20, -6)])
def test_a_tilted_camera_measures_the_same_room(pitch, roll):
    room = Room(pitch, roll)
    photo = room.photo()
    scene, facts = photo.one("scenes"), facts_of(photo)
    assert degrees_between(scene["up"], room.up) < 0.6
    assert scene["floor_level"] == approx(-1.5, abs=0.04)
    expected = {
        ("height", 0): 1.6,
        ("height", 1): 0.5,
        ("level", 2): 1.2,
        ("level", 0, 2): -1.2,
        ("distance", 0, 1): np.linalg.norm([1.75, 1, 0.55]),
        ("horizontal_distance", 0, 1): np.hypot(1.75, 1),
        ("vertical_distance", 1, 2): 1.1,
        ("range", 1, 2): np.linalg.norm([0.7, 3, 1.25]) - np.linalg.norm([0.5, 5, 0.15]),
        ("gap", 0, 1): np.hypot(1, 1),
    }
    for key, value in expected.items():
        assert facts[key]["value"] == approx(value, rel=0.07), key


def test_width_and_lateral_are_as_the_camera_sees_them():
    facts = facts_of(Room().photo())
    assert facts["width", 1]["value"] == approx(1.0, rel=0.04)
    assert facts["lateral", 0, 1]["value"] == approx(-1.75, rel=0.03)


def test_straight_edges_give_the_focal_length():
    scene = Room(20, 4).photo(sensed=False, lens=False).one("scenes")
    assert scene["intrinsics"][0] == approx(FOCAL, rel=0.02)
    assert scene["focal_spread"] < 0.15


def test_the_exif_focal_length_is_used():
    room = Room()
    room.pixels[:] = 128
    assert room.photo(lens=False, focal=555.0).one("scenes")["intrinsics"][0] == 555


def test_given_distortion_is_undone():
    lens = [-0.25, 0.05, 0, 0]
    facts = facts_of(Room(distortion=tuple(lens)).photo(distortion=lens))
    assert facts["lateral", 0, 1]["value"] == approx(-1.75, rel=0.012)
    assert facts["lateral", 0, 1]["given"] == ["intrinsics", "distortion", "depth"]


def test_given_gravity_and_camera_height_correct_the_depth_model():
    room = Room()
    photo = room.photo(scale=1.6, sensed=False, up=tuple(9.8 * room.up), height_m=1.5)
    assert photo.one("scenes")["up"] == approx(room.up)
    assert facts_of(photo)["height", 0]["value"] == approx(1.6, rel=0.06)
    assert photo.one("scenes")["estimated"] == ["depth", "objects"]


def test_things_of_known_size_correct_the_scale():
    boxes = {"person": ((-1, 4, 0), (-0.55, 4.02, 1.68)), "door": ((0.3, 5, 0), (1.2, 5.02, 2.03))}
    photo = Room(boxes=boxes).photo(scale=2.0, sensed=False, setting="outdoor")
    assert photo.one("scenes")["scale"] == approx(0.5, rel=0.08)


def test_witnesses_that_disagree_leave_the_scale_unsure():
    assert settle([(1, 0.12), (1.05, 0.15)])[1] < 0.13
    assert settle([(1, 0.12), (4, 0.12)])[1] > 0.4


def test_a_doubtful_scale_casts_doubt_on_sizes_at_different_depths():
    photo = Room().photo(sensed=False)
    sure = facts_of(photo)["width", 1, 2]["sign_margin"]
    photo.one("scenes")["scale_spread"] = 1.0
    measure_scene(photo, vocabulary())
    photo.inputs["measurements"] = photo.rows
    assert facts_of(photo)["width", 1, 2]["sign_margin"] < 0.8 * sure
    assert facts_of(photo)["range", 1, 2]["sign_margin"] > 1.25


def test_a_table_top_is_not_the_floor():
    mug = {"crate": ((-0.05, 0.8, 0.1), (0.05, 0.81, 0.2))}
    photo = Room(pitch=30, camera_height=0.6, boxes=mug).photo()
    assert photo.one("scenes")["up"] is not None
    assert ("level", 0) not in facts_of(photo)


def test_nothing_is_measured_on_a_side_that_the_frame_cuts():
    facts = facts_of(Room(boxes=PANELS | {"crate": ((1.0, 3.0, 0.0), (4.0, 3.02, 0.5))}).photo())
    assert ("height", 1) not in facts  # Its top runs out of the photo, and may go on to rise.
    assert not facts.keys() & {("width", 1), ("distance", 0, 1), ("size", 0, 1)}
    assert facts["lateral", 0, 1]["length_margin"] is None
    assert facts["range", 1, 2]["length_margin"] is None


def test_nothing_is_measured_on_a_side_that_another_object_hides():
    photo = Room(boxes=PANELS | {"crate": ((-1.2, 3.0, 0.0), (-0.4, 3.02, 0.8))}).photo()
    assert [cloud["cut_sides"] for cloud in photo["point_clouds"]] == [["bottom"], [], []]
    assert ("width", 0) in facts_of(photo)
    assert not facts_of(photo).keys() & {("height", 0), ("level", 0, 2)}


def test_an_outline_that_rises_out_of_the_side_of_the_frame_has_no_known_top():
    rows, columns = np.indices((100, 200))
    wedge = (rows > 20 + columns) & (rows < 70 - columns / 4) | (
        np.hypot(rows - 60, columns - 30) < 20
    )
    assert ends_at_frame(wedge) == {"top"}
    assert ends_at_frame(wedge[::-1, ::-1]) == {"bottom"}
    assert ends_at_frame(np.hypot(rows - 50, columns - 15) < 30) == set()


def test_one_of_its_own_kind_hides_a_foot_even_at_the_same_depth():
    upper, lower = np.zeros((2, 100, 100), bool)
    upper[20:50, 30:70], lower[50:80, 30:70] = True, True
    depth = np.ones((100, 100))
    assert hidden_sides(upper, lower, lower, depth, 2) == {"bottom"}
    assert hidden_sides(upper, lower, np.zeros_like(lower), depth, 2) == set()


def test_the_height_of_a_squat_thing_is_doubted_only_from_above():
    def doubt(pitch, corner):
        room = Room(pitch, camera_height=0.6, boxes={"crate": ((-0.1, 0.5, 0), corner)})
        cells = np.argwhere(room.masks["crate"])
        rays = np.column_stack([(cells[:, ::-1] - (240, 180)) / FOCAL, np.ones(len(cells))])
        return height_doubt(rays * room.depth[room.masks["crate"], None], room.up)

    assert doubt(45, (0.1, 0.7, 0.05)) > 0.3
    assert doubt(20, (0.1, 0.51, 0.7)) < 0.03


def test_a_thing_that_may_reach_behind_another_is_not_called_left_of_it():
    boxes = {"rack": ((-1.2, 4, 0), (0.6, 4.02, 1.2)), "wardrobe": ((-0.2, 3, 0), (0.8, 3.02, 1.9))}
    photo = Room(boxes=boxes).photo()
    assert "right" in photo["point_clouds"][0]["cut_sides"]
    assert ("lateral", 0, 1) not in facts_of(photo)


def test_a_tall_can_sets_the_scale_by_its_diameter():
    room = Room(boxes={"can": ((-0.04, 0.8, 0), (0.035, 0.801, 0.17))}, camera_height=0.25)
    facts = facts_of(room.photo(scale=1.8, sensed=False, setting="tabletop"))
    assert facts["height", 0]["value"] == approx(0.17, rel=0.15)


def test_a_thing_far_smaller_than_its_kind_is_not_measured():
    photo = Room(boxes=PANELS | {"refrigerator": ((-0.6, 3.0, 0.0), (-0.2, 3.02, 0.3))}).photo()
    assert list(photo.by("point_clouds")) == [0, 1, 2]


def test_things_on_open_ground_are_not_compared_by_level():
    boxes = {"car": ((-1.6, 4, 0), (-0.2, 4.02, 1.5)), "person": ((0.8, 6, 0), (1.2, 6.02, 1.7))}
    facts = facts_of(Room(boxes=boxes).photo(sensed=False, setting="outdoor"))
    assert ("range", 0, 1) in facts
    assert ("level", 0, 1) not in facts


def test_cleaning_keeps_the_object_and_not_what_is_behind_it():
    rng = np.random.default_rng(0)
    points = np.vstack(
        [rng.normal((0, 0, 2), 0.05, (400, 3)), rng.normal((0, 0, 5), 0.05, (80, 3))]
    )
    kept = main_cluster(points)
    assert kept[:400].mean() > 0.8
    assert not kept[400:].any()


@given(arrays(float, (20, 3), elements=st.floats(0.5, 9)))
def test_unsmeared_points_keep_their_rays_and_their_middle(points):
    drawn_in = unsmeared(points)
    assert drawn_in / drawn_in[:, 2:] == approx(points / points[:, 2:])
    middle = np.median(points[:, 2])
    assert np.median(drawn_in[:, 2]) == approx(middle)
    assert (
        np.abs(drawn_in[:, 2] - middle).max() <= np.ptp(points[:, 0] / points[:, 2]) * middle + 1e-9
    )


@given(st.floats(-1.2, 1.2), st.floats(-1.5, 1.5))
def test_the_level_frame_is_square_and_looks_ahead(pitch, roll):
    up = up_from(pitch, roll)
    frame = np.array([*level_axes(up), up])
    assert frame @ frame.T == approx(np.eye(3), abs=1e-9)
    assert frame[0, 2] == approx(0, abs=1e-9)
    assert frame[0, 0] > 0 < frame[1, 2]
    assert pitch_and_roll(up) == approx((pitch, roll), abs=1e-7)


@given(arrays(float, (5, 2), elements=st.floats(0, 1)), st.sampled_from([(), (-0.05, 0.01, 0, 0)]))
def test_a_lifted_point_projects_back(shares, distortion):
    camera = Camera(640, 480, 600, 590, 310, 250, distortion)
    assert camera.shares(3 * camera.rays(shares)) == approx(shares, abs=1e-4)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)), st.integers(1, 4))
def test_a_stretched_mask_has_cocos_own_counts(mask, factor):
    large = np.kron(mask, np.ones((factor, factor + 1), np.uint8))
    counts = masks.encode(mask, large.shape)
    assert counts == rle.encode(np.asfortranarray(large))["counts"].decode()
    assert (masks.decode(counts, large.shape) == large).all()
