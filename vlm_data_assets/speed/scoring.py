"""Times POPE beside a loop of transformers' `generate`, on the same model and precision."""

import json
import time
from pathlib import Path

from vlm_data_assets.benchmarks.pictures import shown
from vlm_data_assets.benchmarks.question_set import QuestionSet
from vlm_data_assets.benchmarks.scoring import score
from vlm_data_assets.models.roles import Prompt
from vlm_data_assets.settings.benchmarks import BenchmarkChoice, Scoring
from vlm_data_assets.speed.bench import Bench, show
from vlm_data_assets.store.folder import Store

PHOTOS, PLAIN_PHOTOS = 24, 2
# POPE's shape: three splits ask of the same three things that are there, and of three others.
PRESENT = ("person", "chair", "bottle")
ABSENT = {
    "random": ("zebra", "kite", "toaster"),
    "popular": ("car", "cup", "dining table"),
    "adversarial": ("bench", "handbag", "bowl"),
}


def write_pope(bench: Bench, folder: Path, count: int) -> None:
    folder.mkdir()
    for number, image in enumerate(images := bench.originals(count)):
        image.save(folder / f"{number}.jpg")
    for split, absent in ABSENT.items():
        rows = (
            {
                "question_id": f"{number} {thing}",
                "image": f"{number}.jpg",
                "text": f"Is there a {thing} in the image?",
                "label": "yes" if thing in PRESENT else "no",
            }
            for number in range(len(images))
            for thing in (*PRESENT, *absent)
        )
        (folder / f"coco_pope_{split}.json").write_text("\n".join(map(json.dumps, rows)))


def measure(bench: Bench) -> None:
    from vlm_data_assets.models.chat_model import open_chat_model

    write_pope(bench, folder := bench.scratch / "pope", PHOTOS)
    store, choice = (
        Store.at(bench.scratch / "scores"),
        BenchmarkChoice(name="pope", data=str(folder)),
    )
    settings = bench.settings
    policy = settings.model_for("policy")
    assert policy
    scoring = Scoring(models=[policy.name], benchmarks=[choice])
    settings = settings.model_copy(update={"scoring": scoring})

    own, model = QuestionSet(choice, store, settings), open_chat_model(policy.name, settings)
    items = own.located(own.sample(own.questions.items, PLAIN_PHOTOS))
    for asked in (items[:1], items):  # The first is to warm up.
        started = time.perf_counter()
        for item in asked:
            model.generate(Prompt(shown(str(item.source)), own.prompt(item)), own.max_tokens(item))
    plain = (time.perf_counter() - started) / len(items)
    del model

    started = time.perf_counter()
    ((first, *_),) = score(store, settings, {"pope": range(scoring.shards)}, "timing")
    ours = (time.perf_counter() - started) / first["n"]
    different = len({item.question for item in items}) * PLAIN_PHOTOS / len(items)
    show("POPE, a plain generate loop", f"{plain:.3f} s a question")
    show("POPE, scored, with the model's loading", f"{ours:.3f} s a question, {plain / ours:.1f}x")
    show("  if the loop too skipped repeats", f"{different * plain / ours:.1f}x")
