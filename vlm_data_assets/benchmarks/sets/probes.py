"""Linear probes of a model's vision encoder: classes of whole photos, and of their patches."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from vlm_data_assets.benchmarks.folder import Folder, photos_among
from vlm_data_assets.benchmarks.items import Counts, Item, Questions, marked
from vlm_data_assets.benchmarks.pictures import shown
from vlm_data_assets.benchmarks.totals import Figure, Totals, percent
from vlm_data_assets.documents import read_json
from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest
from vlm_data_assets.geometry import masks

GRID = 32  # Masks are compared in this many cells each way.
BACKGROUND, IGNORED = 0, -1
MOST_CELLS = 50_000  # that a segmentation probe is fitted to
TEST_FOLDERS = {"val", "valid", "validation", "test"}

Encode = Callable[[np.ndarray], np.ndarray]


def _drawn(items: list[Item], seed: int) -> tuple[list[Item], list[Item]]:
    """A third to test on, and the rest to fit to."""
    order = sorted(items, key=lambda item: digest("probe", seed, item.id))
    return order[: (cut := -(-len(order) // 3))], order[cut:]


def read_classes(folder: Folder) -> Questions:
    by_class, tested = defaultdict(list), set()
    for file in photos_among(folder.files):
        if len(parts := file.relative_to(folder.root).parts) > 1:
            name = "/".join(parts)
            by_class[parts[-2]].append(Item(name, name, "", parts[-2], source=str(file)))
            tested |= {name} if TEST_FOLDERS & set(parts[:-2]) else set()
    if len(by_class) < 2:
        raise folder.lacks("two folders of photos, one for each class")
    seed = folder.settings.seed
    tested = tested or {item.id for own in by_class.values() for item in _drawn(own, seed)[0]}
    every = [item for own in by_class.values() for item in own]
    return Questions(
        [item for item in every if item.id in tested],
        lambda item, text: marked(text.strip() or None, item.truth),
        examples=[item for item in every if item.id not in tested],
    )


def read_masks(folder: Folder) -> Questions:
    coco, objects = (
        read_json(folder.one("instances_val*.json", "instances*.json")),
        defaultdict(list),
    )
    numbers = {one["id"]: number for number, one in enumerate(coco["categories"], 1)}
    for one in sorted(coco["annotations"], key=lambda one: -one["area"]):
        objects[one["image_id"]].append(one)
    images = {str(image["id"]): image for image in coco["images"]}

    def with_cells(item: Item) -> Item:
        image, cells = images[item.id], np.full((GRID, GRID), BACKGROUND)
        shape = image["height"], image["width"]
        centres = np.ix_(*(((np.arange(GRID) + 0.5) * side / GRID).astype(int) for side in shape))
        for one in (one for one in objects[image["id"]] if one["segmentation"]):
            inside = masks.decode(masks.from_coco(one["segmentation"], shape), shape)[centres]
            cells[inside] = IGNORED if one.get("iscrowd") else numbers[one["category_id"]]
        return replace(item, truth=cells.ravel().tolist())

    items = [Item(id, image["file_name"], "", None) for id, image in images.items()]
    tested, examples = _drawn(items, folder.settings.seed)
    return Questions(tested, _grade_cells, lambda own: [*map(with_cells, own)], examples=examples)


def _grade_cells(item: Item, text: str) -> Counts:
    true, said = np.array(item.truth), np.array(json.loads(text))
    true, said = true[true != IGNORED], said[true != IGNORED]
    counts = {"cells": len(true), "cells_right": (true == said).sum()}
    for label in {*true, *said}:
        counts[f"both_{label}"] = ((true == label) & (said == label)).sum()
        counts[f"either_{label}"] = ((true == label) | (said == label)).sum()
    return counts | {f"shown_{label}": 1 for label in set(true)}


def mask_figures(totals: Totals) -> Iterator[Figure]:
    labels = totals.counts("shown_")
    overlaps = np.array([percent(totals[f"both_{n}"], totals[f"either_{n}"], 0) for n in labels])
    there = np.array([totals[f"shown_{label}"] > 0 for label in labels])
    yield totals.figure("miou", (overlaps * there).sum(axis=0) / there.sum(axis=0))
    yield totals.share("cell_accuracy", "cells_right", "cells")


class Probe:
    """Logistic regression on frozen features. `encode` gives a row for each patch."""

    def __init__(self, encode: Encode, examples: Sequence[Item]) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import Normalizer, StandardScaler

        self._encode, rng, features, labels = encode, np.random.default_rng(0), [], []
        for item in examples:
            truth = np.atleast_1d(item.truth)
            usable = rng.permutation(
                [at for at, one in enumerate(truth.tolist()) if one != IGNORED]
            )
            chosen = usable[: 1 + min(MOST_CELLS // len(examples), GRID**2 // 4)].astype(int)
            features.append(self._features(item)[chosen])
            labels += truth[chosen].tolist()
        if len(set(labels)) < 2:
            raise RunError("A probe needs photos of at least two classes to be fitted to.")
        # Scaling each feature by its own spread would magnify noise where examples are few.
        scaling = StandardScaler(with_std=False), Normalizer()
        self._fitted = make_pipeline(*scaling, LogisticRegression(alpha=0.1, max_iter=500))
        self._fitted.fit(np.concatenate(features), labels)

    def _features(self, item: Item) -> np.ndarray:
        patches = self._encode(shown(str(item.source)))
        if isinstance(item.truth, str):
            return patches.reshape(-1, patches.shape[-1]).mean(axis=0, keepdims=True)
        if patches.ndim != 3:
            raise RunError("probe_segmentation needs an encoder whose patches form a plain grid.")
        nearest = ((np.arange(GRID) + 0.5) * len(patches) / GRID).astype(int)
        return patches[np.ix_(nearest, nearest)].reshape(GRID**2, -1)

    def answer(self, item: Item) -> str:
        said = self._fitted.predict(self._features(item)).tolist()
        return str(said[0]) if isinstance(item.truth, str) else json.dumps(said)
