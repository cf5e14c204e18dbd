"""proposals: an open-vocabulary detector's boxes, which add things and check names."""

from collections.abc import Sequence

import cv2
import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Proposals, Proposer
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

MIN_SCORE = 0.08
RUNNER_UP = 0.5  # of a box's best score: its other names are kept above this
SAME_BOX = 0.6
MAX_PROPOSALS = 300


def _rows(found: Proposals, labels: list[str], size: tuple[int, int]) -> list[Row]:
    """The best box of each cluster, for each label, in order of score."""
    least = np.maximum(RUNNER_UP * found.scores.max(axis=1, keepdims=True), MIN_SCORE)
    patches, phrases = np.nonzero(found.scores >= least)
    boxes, scores = found.boxes[patches] * (size * 2), found.scores[patches, phrases]
    classes = np.unique(labels, return_inverse=True)[1][phrases]
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(sized.tolist(), scores.tolist(), classes.tolist(), 0, SAME_BOX)
    return [
        {"label": labels[phrases[i]], "score": float(scores[i]), "box": boxes[i].tolist()}
        for i in list(kept)[:MAX_PROPOSALS]
    ]


def propose(photos: Sequence[Photo], proposer: Proposer, names: Vocabulary) -> None:
    phrases, labels = map(list, zip(*names.descriptions, strict=True))
    batch = proposer.propose([photo.pixels for photo in photos], phrases)
    for photo, found in zip(photos, batch, strict=True):
        photo.rows = _rows(found, labels, photo.size)


def names_at(box: masks.Box, proposals: list[Row]) -> list[Row]:
    """The names that are proposed for about this box, each with its score, the best first."""
    scores: dict[str, float] = {}
    for one in proposals:
        if one["label"] not in scores and masks.box_iou(box, one["box"]) >= SAME_BOX:
            scores[one["label"]] = one["score"]
    return [{"label": label, "score": score} for label, score in scores.items()]
