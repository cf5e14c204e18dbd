import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import datasets
import numpy as np
import pytest
import webdataset
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vlm_data_assets.benchmarks.items import ASK_FOR_BREVITY
from vlm_data_assets.errors import RunError
from vlm_data_assets.exports.entries import briefly
from vlm_data_assets.exports.export import write_export
from vlm_data_assets.exports.look_alikes import look_alike_groups
from vlm_data_assets.exports.splits import assign_splits
from vlm_data_assets.exports.text import inert
from vlm_data_assets.models import boxes
from vlm_data_assets.pipeline.state import State
from vlm_data_assets.reports.figures import AUDIT_RECORD, label_makers
from vlm_data_assets.reports.label_accuracy import label_accuracy
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.training import Splits
from vlm_data_assets.store.folder import Store
from vlm_data_assets_tests.conftest import ROOT, cli, config, sql
from vlm_data_assets_tests.export_store import (
    HOSTILE,
    PHOTOS,
    QUESTIONS,
    RED,
    drawn,
    exported,
    general_data,
    label,
    labelled_store,
)
from vlm_data_assets_tests.stores import garage_store

ALL_TRAIN = {"validation": 0, "test": 0}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return labelled_store(tmp_path_factory.mktemp("exports"))


@pytest.fixture
def load(tmp_path):
    return lambda folder, *name: datasets.load_dataset(
        str(folder), *name, cache_dir=tmp_path / "cache"
    )


def record(folder):
    return json.loads((folder / "export.json").read_text())


def rows_of(folder, split="train"):
    return {one["kind"]: one["rows"] for one in record(folder)["counts"] if one["split"] == split}


def left_out(folder):
    return {(one["asset"], one["reason"]): one["count"] for one in record(folder)["drops"]}


def red_patch(image):
    red, green, _ = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
    rows, columns = np.nonzero((red > 200) & (green < 90))
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_a_moved_trl_export_loads_in_datasets_with_each_photo_stored_once(store, load, tmp_path):
    folder = Path(shutil.copytree(exported(store), tmp_path / "moved"))
    sft, dpo = load(folder), load(folder, "dpo")
    assert sum(sft.num_rows.values()) == PHOTOS * (QUESTIONS + 1)
    assert sum(dpo.num_rows.values()) == PHOTOS
    sample = sft["train"][0]
    assert isinstance(sample["images"][0], Image.Image)
    assert [part["type"] for part in sample["prompt"][0]["content"]] == ["image", "text"]
    assert sample["completion"][0]["role"] == dpo["train"][0]["rejected"][0]["role"] == "assistant"
    splits = [set(one["image_id"]) for one in sft.values()]
    assert len(splits) > 1 and sum(map(len, splits)) == PHOTOS
    sizes = [sum(p.stat().st_size for p in folder.glob(f"{subset}/*")) for subset in ("sft", "dpo")]
    assert sizes[0] < 1.3 * sizes[1]
    assert str(store.root.parent) not in (folder / "export.json").read_text()


@pytest.mark.parametrize("max_pixels", [None, 2_000_000])
@pytest.mark.parametrize("convention", boxes.MEANINGS)
def test_a_box_frames_its_object_in_the_exported_photo(store, load, convention, max_pixels):
    folder = exported(
        store,
        format="datasets",
        boxes=convention,
        max_pixels=max_pixels,
        where="height > 1000",
        splits=ALL_TRAIN,
    )
    (photo,) = load(folder)["train"]
    image, (row,) = photo["image"], photo["cot_rationales"]
    assert image.height > image.width and not image.getexif()
    assert (image.height == 1400) == bool(max_pixels)
    box, sides = np.array(row["citations"][0]["box"]), np.array(image.size * 2)
    if convention == "llava-1.5":
        pixels = box * image.height - (image.height - sides) / 2
    else:
        pixels = box * {"llava": sides, "qwen3-vl": sides / 1000}.get(convention, 1)
    assert pixels == pytest.approx(red_patch(image), abs=3)
    assert json.loads(row["rationale"].split(" is red")[0].removeprefix("The patch ")) == list(box)
    assert row["rationale"].endswith("[1, 2, 3, 4].")
    if convention == "qwen2.5-vl":
        assert not (sides % 28).any()


@given(st.tuples(*[st.integers(32, 8000)] * 2), st.sampled_from(list(boxes.MEANINGS)))
def test_converted_boxes_keep_their_order_and_range(size, convention):
    exported_size = boxes.exported_size(size, convention)
    x0, y0, x1, y1 = boxes.converted(
        (np.array(RED) * (size * 2)).tolist(), size, exported_size, convention
    )
    width, height = {"qwen3-vl": (1000, 1000), "llava": (1, 1), "llava-1.5": (1, 1)}.get(
        convention, exported_size
    )
    assert 0 <= x0 <= x1 <= width and 0 <= y0 <= y1 <= height


@given(st.lists(st.sampled_from([*HOSTILE.split(), "<", ">", "[", "im", "age>", " "])).map("".join))
def test_no_control_token_survives(text):
    assert not any(token in inert(text) for token in HOSTILE.split())
    assert inert(text).replace(" ", "") == text.replace(" ", "")


def test_ordinary_text_is_left_alone():
    text = "2 < 3 and 4 > 1, <3, [sic], [A] and [1, 2, 3, 4]"
    assert inert(text) == text


def test_webdataset_reads_the_tars(store):
    folder = exported(store, format="webdataset", pack=3)
    tars = [str(path) for path in folder.glob("data/*.tar")]
    samples = list(
        webdataset.WebDataset(tars, shardshuffle=False).decode("pil").to_tuple("jpg", "json")
    )
    assert len(samples) == PHOTOS
    for image, said in samples:
        assert image.size == (said["width"], said["height"])
        assert [len(one["turns"]) for one in said["conversations"]] == [3, 2, 1]
        assert len(said["preference_pairs"]) == 1


@pytest.mark.parametrize("format", ["llava", "llamafactory"])
def test_sharegpt_has_one_image_mark_for_each_image(store, load, format, tmp_path):
    folder = exported(
        store, format=format, pack=2, general=general_data(tmp_path), splits=ALL_TRAIN
    )
    sft, dpo = (
        json.loads((folder / subset / "train.json").read_text()) for subset in ("sft", "dpo")
    )
    assert (len(sft), len(dpo)) == (PHOTOS * 4 + 3, PHOTOS)
    for sample in sft + dpo:
        paths = sample.get("images", [sample["image"]] if "image" in sample else [])
        assert json.dumps(sample).count("<image>") == len(paths)
        assert all((folder / path).is_file() for path in paths)
    assert len(list(folder.glob("images/*/*"))) == PHOTOS + 1
    assert load(folder, "dpo")["train"].num_rows == PHOTOS


@pytest.mark.slow
@pytest.mark.skipif("LLAMAFACTORY_PYTHON" not in os.environ, reason="it needs its own environment")
def test_llamafactory_loads_its_export(store, tmp_path):
    folder = exported(
        store, format="llamafactory", pack=2, general=general_data(tmp_path), splits=ALL_TRAIN
    )
    script = ROOT / "vlm_data_assets_tests" / "llamafactory_loader.py"
    said = subprocess.check_output(
        [os.environ["LLAMAFACTORY_PYTHON"], script, folder], cwd=tmp_path, text=True
    )
    assert json.loads(said.splitlines()[-1]) == {"sft_train": PHOTOS * 4 + 3, "dpo_train": PHOTOS}


def test_a_version_is_never_changed(store):
    first = exported(store, "first")
    before = {path: path.stat().st_mtime_ns for path in first.rglob("*")}
    assert exported(store, "first") == first
    with pytest.raises(RunError, match="never changed"):
        exported(store, "first", pack=2)
    with pytest.raises(RunError, match="is no name"):
        exported(store, "../up")
    assert before == {path: path.stat().st_mtime_ns for path in first.rglob("*")}
    shutil.rmtree(deleted := exported(store, pack=7))
    assert exported(store, pack=8).name != deleted.name
    assert not list(first.parent.glob(".*"))


def test_a_condition_filters_rows_and_each_loss_has_a_reason(store):
    folder = exported(store, where="asset != 'qa_pairs' or margin >= 3", splits=ALL_TRAIN)
    assert rows_of(folder) == {
        "qa_pairs": 2 * PHOTOS,
        "cot_rationales": PHOTOS,
        "preference_pairs": PHOTOS,
    }
    State(store).publish()
    dropped = "select reason, sum(count) from dropped where detail = ? group by 1"
    assert sql(store.root, dropped, folder.name) == [("does not meet export.where", 3 * PHOTOS)]
    card = (folder / "README.md").read_text()
    assert f"`does not meet export.where` | {3 * PHOTOS} rows" in card
    assert "siglip-base-patch16-224" in card and "apache-2.0" in card and "Unmeasured." in card


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ({"where": "nonsense > 1"}, "export.where"),
        ({"where": "true; drop table lineage"}, "export.where"),
        ({"where": "margin > 99"}, "no row to export"),
        ({"weights": {"general": 1}}, "names general"),
        ({"splits": {"column": "site"}}, "gives no photo a group"),
    ],
)
def test_bad_settings_are_named(store, export, message):
    with pytest.raises(RunError, match=message):
        exported(store, **export)


def test_kinds_are_thinned_to_their_weights(store, tmp_path):
    weights = {"qa_pairs": 4, "general": 1}
    folder = exported(store, weights=weights, general=general_data(tmp_path), splits=ALL_TRAIN)
    assert rows_of(folder) == {
        "qa_pairs": 12,
        "general": 3,
        "cot_rationales": PHOTOS,
        "preference_pairs": PHOTOS,
    }


def test_benchmark_and_held_out_photos_stay_out_of_general_data_too(store, tmp_path):
    exported(store), State(store).publish()
    photos = dict(
        sql(
            store.root,
            "select split, min(source) from photo_splits join source_images using (image_id) where height < 1000 group by 1",
        )
    )
    held_out = next(source for split, source in photos.items() if split != "train")
    (pope := tmp_path / "pope").mkdir()
    Image.open(photos["train"]).resize((320, 240)).save(pope / "b.png")
    question = {
        "question_id": 1,
        "image": "b.png",
        "text": "Is there a dog in the image?",
        "label": "no",
    }
    (pope / "coco_pope_random.json").write_text(json.dumps(question))
    scoring = {"benchmarks": [{"name": "pope", "data": str(pope), "partial": True}]}
    general = general_data(tmp_path, held_out, pope / "b.png", "absent.jpg")
    folder = exported(store, scoring=scoring, general=general)
    assert rows_of(folder)["general"] == 3
    lost = Counter()
    for (asset, _), count in left_out(folder).items():
        lost[asset] += count
    assert lost == {
        "export of general": 3,
        "export of qa_pairs": QUESTIONS,
        "export of cot_rationales": 1,
        "export of preference_pairs": 1,
    }


def test_general_data_of_another_layout_is_refused(store, tmp_path):
    (path := tmp_path / "general.jsonl").write_text('{"question": "?"}')
    with pytest.raises(RunError, match=r"Record 1 .* LLaVA's layout"):
        exported(store, general={"file": str(path)})


def frames(seed, count, step=3):
    """Signatures that drift, as a video's do."""
    rng = np.random.default_rng(seed)
    start, drift = rng.uniform(60, 190, 64), rng.choice([-step, step], 64)
    return [(start + n * drift).astype(np.uint8).tobytes() for n in range(count)]


def photos_of(signatures, **more):
    return [
        {
            "image_id": one.hex(),
            "source": f"/ep_{n // 4}/{n}.jpg",
            "signature": one,
            "metadata": None,
        }
        | more
        for n, one in enumerate(signatures)
    ]


def splits_of(store, photos, **rule):
    table = assign_splits(store, photos, Splits(validation=0.3, test=0.3, **rule)).to_pylist()
    return {row["image_id"]: row["split"] for row in table}


def test_frames_stay_together_and_keep_their_split_as_the_set_grows(tmp_path):
    store, videos = Store(tmp_path), [frames(seed, 16) for seed in range(40)]
    early = splits_of(store, photos_of([one for video in videos for one in video[6:9]]))
    late = splits_of(store, photos_of([one for video in videos for one in video]))
    assert early.items() <= late.items()
    assert all(len({late[one.hex()] for one in video}) == 1 for video in videos)
    assert set(late.values()) == {"train", "validation", "test"}


def test_a_frame_that_bridges_two_splits_gets_none(tmp_path):
    store, videos = Store(tmp_path), [frames(seed, 3, step=9) for seed in range(20)]
    ends = splits_of(store, photos_of([one for video in videos for one in video[::2]]))
    every = splits_of(store, photos_of([one for video in videos for one in video]))
    assert None in every.values() and ends.items() <= every.items()
    for first, middle, last in ([every[one.hex()] for one in video] for video in videos):
        assert middle == (first if first == last else None)


def test_two_long_still_shots_of_one_view_are_one_group():
    shots = [one for one in frames(0, 2) for _ in range(500)]
    order = np.random.default_rng(0).permutation(1000)
    assert len(set(look_alike_groups([shots[n] for n in order]))) == 1


def test_groups_come_from_a_pattern_or_a_manifest_column(tmp_path):
    photos = photos_of([frames(seed, 1)[0] for seed in range(80)])
    for number, photo in enumerate(photos):
        photo["metadata"] = json.dumps({"site": number % 10})
    by_path = list(splits_of(Store(tmp_path), photos, pattern=r"ep_\d+").values())
    by_site = list(splits_of(Store(tmp_path), photos, column="site").values())
    assert all(len(set(by_path[n : n + 4])) == 1 for n in range(0, 80, 4))
    assert all(len(set(by_site[n::10])) == 1 for n in range(10))
    assert len(set(by_path)) > 1 and len(set(by_site)) > 1


def test_a_manifests_columns_reach_the_export(tmp_path, load):
    for number in range(4):
        drawn(number).save(tmp_path / f"{number}.jpg")
    (manifest := tmp_path / "photos.csv").write_text(
        "path,site\n" + "".join(f"{n}.jpg,s{n % 2}\n" for n in range(4))
    )
    assert cli("run", manifest, "--out", tmp_path / "out", "--select", "source_images") == 0
    label(store := Store.at(tmp_path / "out"))
    loaded = load(exported(store, splits={"column": "site", "test": 0.5}))
    sites = [{json.loads(text)["site"] for text in split["metadata"]} for split in loaded.values()]
    assert sorted(site for own in sites for site in own) == ["s0", "s1"]


def test_the_command_exports_real_rows_and_keeps_the_other_settings(tmp_path, load, capsys):
    out = garage_store(tmp_path)
    assert (
        cli(
            "export",
            "--out",
            out,
            "--config",
            config(tmp_path, "photos: {max_removed: 9}"),
            "--where",
            "false",
        )
        == 1
    )
    own = config(tmp_path, "export: {splits: {validation: 0, test: 0}}")
    assert (
        cli("export", "--out", out, "--config", own, "--format", "datasets", "--name", "mine") == 0
    )
    (photo,) = load(out / "exports" / "mine")["train"]
    assert {(row["question"], row["answer"]) for row in photo["qa_pairs"]} == set(
        sql(out, "select question, answer from qa_pairs")
    )
    assert sql(out, "select name, rows from training_sets") == [("mine", len(photo["qa_pairs"]))]
    assert Store.at(out).settings().photos.max_removed == 9
    assert cli("export", "--out", tmp_path / "absent") == 1
    assert "is no store" in capsys.readouterr().err and not (tmp_path / "absent").exists()


def test_conversations_ask_for_brief_answers_by_default(store, load):
    samples = load(exported(store, kinds=["qa_pairs"], splits=ALL_TRAIN), "sft")["train"]
    brief = [ASK_FOR_BREVITY in str(one["prompt"]) for one in samples]
    assert 0.2 < sum(brief) / len(brief) < 0.8
    assert brief == ["Yes, " not in str(one["completion"]) for one in samples]


def test_the_card_gives_an_audits_accuracy_only_for_the_audited_models(store):
    state, score = State(store), {"percent": 91.23, "low": 80, "high": 97, "photos": 9, "rows": 70}
    audit = {"photos": 9, "margin": 1.5, "scores": {"comparison": {"all": score}}}
    for models, shown in ((label_makers(state.models), True), ({"depth": ["other", 320]}, False)):
        (store.root / AUDIT_RECORD).write_text(json.dumps(audit | {"models": models}))
        name = write_export(store, Settings(), label_accuracy(state))
        card = (store.root / "exports" / name / "README.md").read_text()
        assert ("| comparisons right | 91.2 | 80 to 97 | 9 | 70 |" in card) == shown


@pytest.mark.parametrize(
    ("answer", "brief"),
    [
        ("Yes, the cup is taller.", "Yes"),
        ("No.", "No"),
        ("About 1.5 meters.", "About 1.5 meters"),
        ("The red cup.", "The red cup"),
        ("Not far: it is about 2 meters from the lamp.", None),
    ],
)
def test_a_question_asks_for_a_word_or_phrase_only_where_one_answers_it(answer, brief):
    row = {"row_id": "a", "question": "Well?", "answer": answer}
    assert briefly(row, 0) == row
    asked = {"question": f"Well?\n{ASK_FOR_BREVITY}", "answer": brief}
    assert briefly(row, 1) == (row | asked if brief else row)
