"""visual_evidence: what a rationale may cite. Every item has an id."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.grounding.lexicon import Lexicon
from vlm_data_assets.grounding.sight import Sight
from vlm_data_assets.rationales.scene_graphs import graph_evidence
from vlm_data_assets.spatial.regions import IGNORED_SHARE
from vlm_data_assets.store.schemas import Row

if TYPE_CHECKING:
    from vlm_data_assets.models.ocr import Ocr

MIN_TEXT_SCORE = 0.8
SAME_OBJECT = 0.5
SAME_ASPECT = 0.03


def _objects(sight: Sight) -> list[Row]:
    rows = []
    for number, one in enumerate(sight.confirmed, 1):
        label, colours = one["label"], sight.colours(one["label"], one["box"])
        rows.append(
            {"evidence_id": f"o{number}", "kind": "object", "label": label, "box": one["box"]}
            | {"score": one["score"], "found_by": "user" if one["given"] else "detector"}
            | {"attributes": [colour for colour, has in colours.items() if has]}
            | {"lacks": [colour for colour, has in colours.items() if not has]}
            | {"total": sight.count(label)}
        )
    return rows


def _text(sight: Sight, ocr: Ocr) -> list[Row]:
    photo = sight.photo
    lines = ocr.read(photo.pixels) if ocr.has_text(photo.pixels) else []
    legible = [one for one in lines if one.score >= MIN_TEXT_SCORE and one.text]
    return [
        {"evidence_id": f"t{number}", "kind": "text", "label": line.text, "score": line.score}
        | {"box": (np.array(line.box) * (photo.size * 2)).tolist(), "found_by": "ocr"}
        for number, line in enumerate(legible, 1)
    ]


def _without_ignored(items: list[Row], sight: Sight, ignore: Collection[str]) -> list[Row]:
    mask, size = sight.photo.given.ignored(*sight.photo.size), sight.photo.size

    def is_ignored(label: str) -> bool:
        return not sight.words.names.called(label).isdisjoint(ignore)

    def is_masked(box: list[float]) -> bool:
        if mask is None:
            return False
        x0, y0, x1, y1 = (np.array(box) / (size * 2) * (mask.shape[::-1] * 2)).astype(int)
        return bool(mask[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1].mean() > IGNORED_SHARE)

    gone = {
        item["evidence_id"]: item["label"]
        for item in items
        if "box" in item
        and (is_masked(item["box"]) or (item["kind"] == "object" and is_ignored(item["label"])))
    }
    kept = [i for i in items if gone.keys().isdisjoint([i["evidence_id"], *i.get("about", ())])]
    for item in kept:
        if item["kind"] == "absence":
            item["lacks"] = [label for label in item["lacks"] if not is_ignored(label)]
        elif item["label"] in gone.values():
            item["total"] = None
    return kept


def gather_evidence(
    sight: Sight, ocr: Ocr, graph: Row | None, ignore: Collection[str] = ()
) -> None:
    photo, objects = sight.photo, _objects(sight)
    if graph and abs(graph["aspect"] * photo.size[1] / photo.size[0] - 1) > SAME_ASPECT:
        photo.drop("scene graph", "it is for a photo of another shape")
        graph = None
    given = graph_evidence(graph, photo.size) if graph else []
    # People's labels come first: where they name a thing, ours neither counts nor denies it.
    named = {word.label for one in given if (word := sight.words.words.get(one["label"]))}
    boxes = [one["box"] for one in given if one["kind"] == "object"]
    objects = [
        one | ({"total": None} if one["label"] in named else {})
        for one in objects
        if all(masks.box_iou(one["box"], box) < SAME_OBJECT for box in boxes)
    ]
    labels = dict.fromkeys(word.label for word in sight.words.words.values())
    absent = [label for label in labels if label not in named and sight.has(label) is False]
    absence = {"evidence_id": "a1", "kind": "absence", "lacks": absent, "found_by": "detector"}
    photo.rows = _without_ignored([*given, *objects, *_text(sight, ocr), absence], sight, ignore)


@dataclass(frozen=True)
class Evidence:
    """One photo's stored items, for the writers and the checks."""

    items: list[Row]
    size: tuple[int, int]
    words: Lexicon

    def of_kind(self, kind: str) -> list[Row]:
        return [item for item in self.items if item["kind"] == kind]

    @cached_property
    def by_id(self) -> dict[str, Row]:
        return {item["evidence_id"]: item for item in self.items}

    @cached_property
    def absent(self) -> set[str]:
        return {label for item in self.of_kind("absence") for label in item["lacks"]}

    def label_of(self, item: Row) -> str:
        """A scene graph's "man" is a person."""
        word = self.words.words.get(item["label"])
        return word.label if word else str(item["label"])

    def objects(self, label: str) -> list[Row]:
        return [item for item in self.of_kind("object") if self.label_of(item) == label]

    def total(self, label: str) -> int | None:
        """How many there are, if all of them are listed."""
        totals = {item["total"] for item in self.objects(label)}
        return totals.pop() if len(totals) == 1 else None

    def shares(self, item: Row) -> np.ndarray:
        return np.asarray(np.array(item["box"]) / (self.size * 2))
