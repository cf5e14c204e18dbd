import numpy as np
import pytest

from vlm_data_assets.geometry import masks
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.captions import Writer, described
from vlm_data_assets.spatial.colours import COLOURS, colour_shares
from vlm_data_assets.spatial.hints import least_telling, tells
from vlm_data_assets.spatial.naming import name_objects
from vlm_data_assets.spatial.places import Rivals, places
from vlm_data_assets.spatial.vocabulary import vocabulary
from vlm_data_assets_tests.synthetic import HEIGHT, WIDTH, Room

SOURCE = Room().photo().inputs["source_images"]


def region(box, label=None, score=None, guess=None, share=0.95, detectable=True, proposed=0.2):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[box[1] : box[3], box[0] : box[2]] = True
    return {
        "box": list(box),
        "working_mask": masks.encode(mask),
        "mask_quality": 0.95,
        "detector_label": label,
        "detector_score": score,
        "given": False,
        "ignored": False,
        "embedding": None,
        "colour_shares": colour_shares(np.full((9, 3), 128, "u1")),
        "proposed": [{"label": label or guess, "score": proposed}] if proposed else [],
        "guesses": [{"label": guess or label, "share": share, "detectable": detectable}],
    }


def captions_for(*regions, ignore=()):
    rows = [one | {"region_id": index} for index, one in enumerate(regions)]
    photo = Photo(
        "id", None, {"source_images": SOURCE, "regions": rows, "detections": [], "proposals": []}
    )
    name_objects(photo, vocabulary(), ignore)
    photo.inputs["objects"] = photo.rows
    Writer(vocabulary(), None, None, 0).write(photo)
    return {row["object_id"]: row["caption"] for row in photo.rows}


LEFT, MIDDLE, RIGHT = (20, 100, 90, 200), (200, 100, 270, 200), (380, 100, 450, 200)


def test_a_name_needs_a_second_opinion():
    assert captions_for(region(LEFT, "cup", 0.98)) == {0: "the cup"}
    assert captions_for(region(LEFT, "cup", 0.98, guess="background")) == {}
    assert captions_for(region(LEFT, "cup", 0.98, proposed=0)) == {}
    assert captions_for(region(LEFT, "cup", 0.98, guess="background", proposed=0.3)) != {}
    assert captions_for(region(LEFT, "cup", 0.6, proposed=0.6)) == {}


def test_a_weak_detection_stands_when_both_other_models_are_sure():
    assert captions_for(region(LEFT, "cup", 0.75, proposed=0.35)) == {0: "the cup"}
    assert captions_for(region(LEFT, "cup", 0.75, share=0.6, proposed=0.35)) == {}


def test_a_sure_person_needs_no_second_opinion():
    unseconded = {"guess": "background", "proposed": 0}
    assert captions_for(region(LEFT, "person", 0.985, **unseconded)) == {0: "the person"}
    assert captions_for(region(LEFT, "cup", 0.985, **unseconded)) == {}


def test_two_models_that_prefer_another_name_stop_the_surest_detection():
    screen = region(LEFT, "laptop", 0.999, guess="tv", share=0.5)
    assert captions_for(screen) == {0: "the laptop"}
    assert captions_for(screen | {"proposed": [{"label": "tv", "score": 0.4}]}) == {}


def test_one_mask_over_two_things_gives_way_to_each():
    both, left, right = (
        region(box, guess="can", detectable=False, proposed=0.5)
        for box in ((20, 100, 180, 200), LEFT, (110, 100, 180, 200))
    )
    assert captions_for(both, left, right) == {1: "the can on the left", 2: "the can on the right"}


def test_a_look_alike_is_a_rival_unless_it_is_plainly_something_else():
    car, truck = region(LEFT, "car", 0.999), region(RIGHT, "truck", 0.999)
    assert captions_for(car, truck) == {0: "the car", 1: "the truck"}
    truck["proposed"].append({"label": "car", "score": 0.19})
    assert captions_for(car, truck)[0] != "the car"


def test_a_look_alike_is_no_rival_when_both_detectors_call_it_something_else():
    car, unnamed = region(LEFT, "car", 0.999), region(RIGHT, "truck", 0.6)
    assert captions_for(car, unnamed) == {0: "the car"}
    assert captions_for(car, unnamed | {"proposed": []}) == {0: "the car on the left"}


def test_a_certain_embedder_overrules_the_proposers_first_choice():
    proposed = [{"label": "box", "score": 0.2}, {"label": "lamp", "score": 0.16}]
    lamp = region(LEFT, guess="lamp", share=0.97, detectable=False) | {"proposed": proposed}
    assert captions_for(lamp) == {0: "the lamp"}
    lamp["guesses"][0]["share"] = 0.9
    assert captions_for(lamp) == {}


def test_the_other_models_name_only_what_the_detector_cannot():
    assert captions_for(region(LEFT, guess="lamp", detectable=False)) == {0: "the lamp"}
    assert captions_for(region(LEFT, guess="lamp", share=0.6, detectable=False)) == {}
    assert captions_for(region(LEFT, guess="lamp", detectable=False, proposed=0)) == {}
    assert captions_for(region(LEFT, guess="cup", proposed=0.6)) == {}


def test_an_unsure_detection_is_still_a_rival():
    found = captions_for(region(LEFT, "cup", 0.999), region(RIGHT, "cup", 0.5))
    assert found == {0: "the cup on the left"}
    found = captions_for(region((290, 100, 360, 200), "cup", 0.999), region(RIGHT, "cup", 0.5))
    assert found == {0: "the leftmost cup"}


def test_of_a_heap_of_look_alikes_only_the_ends_are_told_apart():
    heap = [region((200, 100 + 30 * i, 270, 125 + 30 * i), "book", 0.999) for i in range(3)]
    assert captions_for(*heap) == {0: "the topmost book", 2: "the bottommost book"}


def test_counting_passes_only_sure_objects():
    sure = [region(box, "cup", 0.999) for box in (LEFT, (110, 100, 180, 200), RIGHT)]
    assert captions_for(*sure)[1] == "the second cup from the left"
    assert 1 not in captions_for(
        *(one | {"detector_score": 0.999 if i == 1 else 0.5} for i, one in enumerate(sure))
    )


def test_counting_does_not_pass_what_a_reader_may_overlook():
    boxes = (20, 100, 40, 130), (110, 100, 180, 200), RIGHT
    assert "second" not in captions_for(*(region(box, "cup", 0.999) for box in boxes)).get(1, "")


def test_a_thing_in_a_picture_is_no_object():
    frame = region((180, 80, 300, 220), guess="picture", detectable=False)
    assert 0 not in captions_for(region(MIDDLE, "horse", 0.999), frame)


def test_a_label_can_be_ignored_by_either_of_its_names():
    assert captions_for(region(LEFT, "dining table", 0.999), ignore=["table"]) == {}


@pytest.mark.parametrize(
    ("whole", "small", "score", "kept"),
    [
        ("person", "baseball glove", 0.999, True),
        ("person", "baseball glove", 0.975, False),
        ("laptop", "keyboard", 0.999, False),
        ("bus", "person", 0.999, False),
        ("cake", "cake", 0.999, False),
    ],
)
def test_a_small_thing_within_another_is_kept_unless_it_is_a_part(whole, small, score, kept):
    outer, inner = (100, 50, 300, 300), (150, 150, 200, 200)
    assert (1 in captions_for(region(outer, whole, 0.999), region(inner, small, score))) is kept


def test_the_table_under_a_thing_is_no_second_one():
    table = region((20, 90, 460, 340), "dining table", 0.5, guess="cat")
    table["working_mask"] = region((20, 210, 460, 340))["working_mask"]
    table["proposed"] = [{"label": "cat", "score": 0.2}]
    assert captions_for(region(MIDDLE, "cat", 0.999), table) == {0: "the cat"}


def test_one_that_dwarfs_the_rest_is_told_by_that_even_in_mid_air():
    far = [(x, 0.6, x + 0.03, 0.68) for x in (0.1, 0.48, 0.9)]
    assert place_of((0.4, 0.1, 0.6, 0.5), *far, stand=True) == "the most prominent thing"


def test_a_place_says_what_it_gives_away():
    far = Rivals(
        np.array([[0.45, 0.4, 0.5, 0.45], [0.52, 0.4, 0.56, 0.44]]), np.ones(2, bool), True, True
    )
    caption, *_ = places("car", np.array([0.3, 0.5, 0.7, 0.9]), far)
    assert (caption.text, caption.reveals) == ("the nearest car", ("range",))
    assert caption.method == "foremost"


def place_of(box, *others, stand):
    rivals = Rivals(np.array(others), np.ones(len(others), bool), stand, True)
    return next((one.text for one in places("thing", np.array(box), rivals)), None)


def test_each_of_a_grid_is_told_by_its_corner():
    grid = [(x, y, x + 0.15, y + 0.15) for y in (0.2, 0.6) for x in (0.15, 0.7)]
    told = [place_of(box, *(b for b in grid if b != box), stand=False) for box in grid]
    corners = "top left", "top right", "bottom left", "bottom right"
    assert told == [f"the {corner} thing" for corner in corners]


def test_a_row_before_a_crowd_is_the_foreground():
    row = [(x, 0.4, x + 0.1, 0.9) for x in (0.33, 0.45, 0.57)]
    crowd = [(x, 0.3, x + 0.03, 0.45) for x in (0.05, 0.1, 0.15, 0.8, 0.85, 0.9)]
    told = [place_of(box, *(b for b in row if b != box), *crowd, stand=True) for box in row]
    assert told == [f"the {w} thing in the foreground" for w in ("leftmost", "middle", "rightmost")]


def test_a_smaller_thing_is_nearer_only_if_it_covers_the_foot_of_the_other():
    behind = 0.4, 0.2, 0.6, 0.5
    assert place_of((0.41, 0.4, 0.59, 0.68), behind, stand=True) == "the nearer thing"
    assert place_of((0.41, 0.6, 0.59, 0.88), behind, stand=True) is None


@pytest.mark.parametrize(
    ("other", "reveals", "told"),
    [
        ("the bus", [], True),
        ("the farther bus", ["range"], True),
        ("the second nearest bus", ["range"], True),
        ("the nearest white car", ["range"], True),
        ("the nearest bus", ["range"], False),
    ],
)
def test_places_give_a_comparison_away_unless_they_are_the_same(other, reveals, told):
    car = {"caption": "the nearest car", "reveals": ["range"]}
    assert tells("range", [car, {"caption": other, "reveals": reveals}]) is told
    assert not tells("lateral", [car, {"caption": other, "reveals": reveals}])


@pytest.mark.parametrize(
    ("car", "truck", "chosen"),
    [
        ("the leftmost car", "the leftmost truck", "the leftmost truck"),
        ("the nearest car", "the leftmost truck", "the nearest truck"),
        ("the car", "the rightmost truck", "the nearest truck"),
        ("the second car from the left", "the second truck from the left", "the nearest truck"),
    ],
)
def test_a_caption_is_changed_only_for_a_safe_one_that_gives_less_away(car, truck, chosen):
    def row(text):
        reveals = ["range"] if "nearest" in text else [] if text == "the car" else ["lateral"]
        return {"caption": text, "reveals": reveals}

    options = [[row(car)], [row("the nearest truck"), row(truck)]]
    assert [one["caption"] for one in least_telling(options)] == [car, chosen]


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((200, 20, 25), "red"),
        ((20, 60, 200), "blue"),
        ((240, 240, 235), "white"),
        ((110, 70, 35), "brown"),
    ],
)
def test_colour_words(rgb, name):
    assert COLOURS[np.argmax(colour_shares(np.full((4, 3), rgb, "u1")))] == name


@pytest.mark.parametrize(
    "reply",
    ["", "A cup.", "the cup on the left", "A tall cup", "A dog", "A red cup", "<image> cup"],
)
def test_a_description_that_is_empty_telling_or_false_is_refused(reply):
    assert described(reply, "cup", region(LEFT), [], embedder=None) is None
