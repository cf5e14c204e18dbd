import math
import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from vlm_data_assets.errors import RunError
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.settings.spatial import Questions
from vlm_data_assets.spatial.measurements import measure_scene
from vlm_data_assets.spatial.question_types import QUESTION_TYPES
from vlm_data_assets.spatial.questions import ask
from vlm_data_assets.spatial.rounding import say_length
from vlm_data_assets.spatial.vocabulary import vocabulary
from vlm_data_assets.spatial.wordings import AGREEMENT, WORDINGS_FILE, fill, load_wordings
from vlm_data_assets_tests.answers import length_in, sign_in
from vlm_data_assets_tests.synthetic import Room, facts_of

WORDINGS = load_wordings(WORDINGS_FILE)
A, B = "the person in a red top", "the second cup from the left"


def asked(photo, seed=0, **settings):
    fresh = Photo(photo.image_id, photo.given, photo.inputs)
    ask(fresh, WORDINGS, Questions(**settings), seed)
    return fresh.rows


@pytest.fixture(scope="module")
def room():
    return Room().photo()


@pytest.fixture(scope="module")
def many_rows(room):
    return [row for seed in range(150) for row in asked(room, seed)]


def test_there_are_44_types_with_20_questions_and_10_answers_each():
    families = Counter(kind.family for kind in QUESTION_TYPES)
    assert families == {
        "predicate": 12,
        "choice": 12,
        "classify": 6,
        "estimate": 8,
        "difference": 6,
    }
    for name, wordings in WORDINGS.items():
        assert len(set(wordings.questions)) >= 20, name
        assert len({one for own in wordings.answers.values() for one in own}) >= 10, name


@pytest.mark.parametrize("kind", QUESTION_TYPES, ids=lambda kind: kind.name)
def test_every_wording_says_its_claim(kind):
    slots = {"A": A, "B": B, "is_B": "is", "length": "5 feet 6 inches"} | AGREEMENT[False]
    wordings = WORDINGS[kind.name]
    for sign, answers in wordings.answers.items():
        for question in wordings.questions:
            for answer in answers:
                row = {"question": fill(question, slots), "answer": fill(answer, slots)}
                if kind.family in ("estimate", "difference"):
                    assert length_in(row["answer"]) == approx(66 * 0.0254)
                else:
                    assert sign_in(row, A, B) == (kind.sign if sign is None else sign), row


def test_wordings_agree_with_a_plural_and_attach_nothing_to_a_clause():
    slots = {"A": "the skis", "B": "the dog", "is_B": "is", "length": "2 feet"} | AGREEMENT[True]
    for wordings in WORDINGS.values():
        for wording in (
            *wordings.questions,
            *(a for own in wordings.answers.values() for a in own),
        ):
            text = fill(wording, slots).lower()
            assert not re.search(r"(?<!of )the skis (is|does|has|\w+[^as]s about)\b", text), text
            assert not re.search(r"(?<!it )\b(is|does) the skis\b|they is|dog'|skis'", text), text


def test_rows_say_what_was_measured(room, many_rows):
    facts, captions = facts_of(room), room.by("captions")
    assert {row["question_type"] for row in many_rows} == set(WORDINGS)
    for row in many_rows:
        ids = row["object_ids"]
        value = facts[row["measure"], *sorted(ids)]["value"] * (1 if ids == sorted(ids) else -1)
        if "meters" in row:
            assert length_in(row["answer"]) == approx(row["meters"])
            assert abs(row["meters"] - abs(value)) <= 0.12 * abs(value)
        else:
            assert sign_in(row, *(captions[i]["caption"] for i in ids)) == row["sign"]
            assert row["sign"] * value > 0
        if row["question_type"].endswith("difference"):
            a, b = (captions[i]["caption"] for i in ids)
            assert (
                sign_in({"question": "", "answer": row["question"].replace("lowest", "")}, a, b)
                * value
                > 0
            )


def test_kinds_and_replies_are_balanced(many_rows):
    assert sum("meters" in row for row in many_rows) / len(many_rows) == approx(0.5, abs=0.02)
    replies = [row["answer"][:2] for row in many_rows if row["question_type"].endswith("predicate")]
    assert replies.count("Ye") / len(replies) == approx(0.5, abs=0.02)


def test_rows_per_photo_is_a_setting(room):
    assert len(asked(room, rows_per_photo=6)) == 6


def test_a_higher_margin_asks_less(room):
    loose, strict = (asked(room, margin=margin, rows_per_photo=200) for margin in (2, 9))
    assert 0 < len(strict) < len(loose)
    assert min(row["margin"] for row in strict) >= 9


def test_no_comparison_is_given_away_by_a_caption():
    photo = Room().photo()
    photo["captions"][0]["reveals"] = ["lateral"]
    rows = [row for seed in range(20) for row in asked(photo, seed)]
    sideways = {
        frozenset(r["object_ids"]) for r in rows if r["measure"] == "lateral" and "sign" in r
    }
    assert not any(0 in pair for pair in sideways)
    assert any("sign" in row and 0 in row["object_ids"] for row in rows)


def test_an_estimate_that_a_wordings_file_leaves_out_is_not_asked(room, many_rows, tmp_path):
    without = re.sub(r"  camera_distance:\n(    .*\n)+", "", WORDINGS_FILE.read_text())
    (tmp_path / "own.yaml").write_text(without)
    own, types = load_wordings(tmp_path / "own.yaml"), set()
    for seed in range(150):
        photo = Photo(room.image_id, room.given, room.inputs)
        ask(photo, own, Questions(), seed)
        types |= {row["question_type"] for row in photo.rows}
    assert {row["question_type"] for row in many_rows} - types == {"camera_distance_estimate"}


def test_the_distance_from_the_camera_is_to_the_centre_of_a_whole_object():
    boxes = {
        "locker": ((-1.3, 4.0, 0.0), (-0.8, 4.02, 1.6)),
        "crate": ((1.2, 3.0, 0.0), (3.0, 3.02, 0.5)),  # runs out of the frame
    }
    facts = facts_of(Room(boxes=boxes).photo())
    assert facts["range", 0]["value"] == approx(math.hypot(1.05, 4.0, 0.7), rel=0.02)
    assert ("range", 1) not in facts


def test_two_people_are_compared_by_height_and_not_by_their_pose():
    photo = Room().photo()
    for found in photo["objects"][:2]:
        found["label"] = "person"
    measure_scene(photo, vocabulary())
    compared = {row["measure"] for row in photo.rows if row["object_ids"] == [0, 1]}
    assert "height" in compared and not compared & {"width", "size"}


@pytest.mark.parametrize(("setting", "compared"), [("indoor", True), ("outdoor", False)])
def test_in_open_country_a_far_thing_is_not_called_the_smaller(setting, compared):
    boxes = {
        "crate": ((-1.0, 3.0, 0.0), (0.0, 3.02, 0.9)),
        "panel": ((1.0, 11.0, 0.0), (1.5, 11.02, 2.4)),
    }
    facts = facts_of(Room(boxes=boxes, wall=14).photo(sensed=False, setting=setting))
    assert ("height", 0, 1) in facts
    assert (("width", 0, 1) in facts) is compared


def test_about_the_same_is_rare_and_true():
    boxes = {
        "locker": ((-1.3, 4.0, 0.0), (-0.8, 4.02, 1.6)),
        "panel": ((0.2, 3.5, 0.0), (1.4, 3.52, 1.6)),
        "crate": ((-0.5, 3.0, 0.0), (-0.2, 3.02, 0.4)),
    }
    photo = Room(boxes=boxes).photo()
    rows = [row for seed in range(20) for row in asked(photo, seed, margin=1.5)]
    ties = [row for row in rows if row.get("sign") == 0]
    assert 0 < len(ties) <= 0.05 * len(rows)
    assert {(row["measure"], *sorted(row["object_ids"])) for row in ties} == {("height", 0, 1)}


@given(st.floats(0.02, 900), st.floats(0.05, 0.5), st.booleans(), st.integers(0, 99))
def test_rounding_is_human_and_bounded(metres, tolerance, imperial, seed):
    words, said = say_length(metres, tolerance, imperial, random.Random(seed))
    assert length_in(words) == approx(said, abs=1e-6)
    assert abs(said - metres) <= tolerance * metres * 1.0001
    assert all(len(n.replace(".", "").strip("0")) <= 2 for n in re.findall(r"[\d.]+", words)), words
    assert not re.search(r"(?<![\d.])1 (\w+s|feet)\b", words)


@pytest.mark.parametrize(
    ("metres", "words"),
    [
        (0.93, "90 centimeters"),
        (0.97, "1 meter"),
        (22, "20 meters"),
        (0.7, "70 centimeters"),
        (1.45, "1.5 meters"),
    ],
)
def test_rounding_examples(metres, words):
    assert say_length(metres, 0.12, False, random.Random(0))[0] == words


def test_an_unknown_slot_in_own_wordings_is_named(tmp_path):
    (path := tmp_path / "own.yaml").write_text(WORDINGS_FILE.read_text().replace("{does}", "{A.x}"))
    with pytest.raises(RunError, match=r"unknown slot.*A\.x"):
        load_wordings(path)
