"""regions: a mask for all that might be an object, and the embedder's view of the main ones."""

import heapq
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Embedder, EncodedPhoto, Segmenter, shares_of
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.colours import colour_shares
from vlm_data_assets.spatial.outlines import Outline, outline_boxes
from vlm_data_assets.spatial.proposals import SAME_BOX, names_at
from vlm_data_assets.spatial.vocabulary import BACKGROUND, Vocabulary
from vlm_data_assets.spatial.votes import PROPOSED_SCORE, is_promising
from vlm_data_assets.store.schemas import Row

MAX_DETECTIONS, MAX_PROPOSED, MAX_EXAMINED = 20, 14, 16
MIN_SCORE = 0.4
MIN_AREA = 0.0008  # of the photo, for a box that a question may be about
IGNORED_SHARE = 0.3
OWN_NAME_WEIGHT = 10  # The user has said that these are there.
GUESSES = 8
WHOLE_PHOTO = np.array([0, 0, 1, 1])
BACKDROP, CONTEXT = 128, 0.6

Masked = tuple[Row, np.ndarray]


def find_regions(
    photos: Sequence[Photo],
    segmenter: Segmenter,
    embedder: Embedder,
    names: Vocabulary,
    detectable: set[str],
) -> None:
    examined: list[tuple[Row, np.ndarray]] = []
    for photo, encoded in zip(photos, segmenter.encode([p.pixels for p in photos]), strict=True):
        ignored = photo.given.ignored(*photo.size)
        found = list(_outlined(photo, encoded, _candidates(photo, names)))
        for index, (row, mask) in enumerate(found):
            row |= _described(photo, mask, row, ignored) | {"region_id": index}
        examined += [
            (row, crop_of(photo.pixels, mask))
            for row, mask in _worth_a_look(photo, found, detectable, names)
        ]
        photo.keep([row for row, _ in found], "no objects found")
    vectors = embedder.embed_images([crop for _, crop in examined]) if examined else ()
    for (row, _), vector in zip(examined, vectors, strict=True):
        shares = label_shares(vector, embedder, names)
        row["embedding"] = vector.astype(np.float16).tobytes()
        row["guesses"] = [
            {"label": label, "share": shares[label], "detectable": label in detectable}
            for label in heapq.nlargest(GUESSES, shares, key=shares.__getitem__)
        ]


def _worth_a_look(
    photo: Photo, found: list[Masked], detectable: set[str], names: Vocabulary
) -> list[Masked]:
    likely: list[Masked] = []
    others: list[Masked] = []
    for row, mask in found:
        area = masks.area_of(row["box"]) / math.prod(photo.size)
        if area >= MIN_AREA and not row["ignored"]:
            (likely if is_promising(row, area, detectable, names) else others).append((row, mask))
    if photo.given.annotations:
        return likely
    # The embedder may know one of the user's things that neither detector has a name for.
    return (likely + others if names.own else likely)[:MAX_EXAMINED]


def _candidates(photo: Photo, names: Vocabulary) -> list[Row]:
    """The detector's boxes, and then the proposer's where the detector has none."""
    given = photo.given.annotations is not None
    found = [row for row in photo["detections"] if row["score"] >= MIN_SCORE]
    found = found if given else found[:MAX_DETECTIONS]
    room = len(found) + MAX_PROPOSED
    for one in photo["proposals"]:
        is_sure = one["score"] >= PROPOSED_SCORE or one["label"] in names.own
        if len(found) == room or not is_sure or one["label"] == BACKGROUND:
            continue
        if all(masks.box_iou(one["box"], other["box"]) < SAME_BOX for other in found):
            found.append(one | {"label": None, "score": None, "mask": None, "given": False})
    return found


def _outlined(photo: Photo, encoded: EncodedPhoto, found: list[Row]) -> Iterator[Masked]:
    """Each region's first columns, and its mask."""
    boxes = np.array([one["box"] for one in found]).reshape(-1, 4) / (photo.size * 2)
    for one, box, outline in zip(found, boxes, outline_boxes(encoded, boxes), strict=True):
        mask = _given_mask(photo, one) if one["mask"] else mask_of(photo, outline, box)
        row = {"box": one["box"], "given": one["given"], "mask_quality": outline.quality}
        row |= {"detector_label": one["label"], "detector_score": one["score"]}
        if mask.any():
            yield row | {"proposed": names_at(one["box"], photo["proposals"])}, mask


def mask_of(photo: Photo, outline: Outline, box: np.ndarray = WHOLE_PHOTO) -> np.ndarray:
    """The outline on the working copy, cut to a little more than `box`."""
    size = photo.working_shape[::-1]
    slack = 0.06 * (box[2:] - box[:2]) * size + 2
    x0, y0 = (box[:2] * size - slack).clip(0).astype(int)
    x1, y1 = (box[2:] * size + slack).astype(int)
    mask = np.zeros(photo.working_shape, bool)
    mask[y0:y1, x0:x1] = cv2.resize(outline.logits, size)[y0:y1, x0:x1] > 0
    return mask


def _resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    nearest = cv2.INTER_NEAREST_EXACT
    return np.asarray(cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=nearest) > 0)


def _given_mask(photo: Photo, row: Row) -> np.ndarray:
    return _resized(masks.decode(row["mask"], photo.size[::-1]), photo.working_shape)


def _described(photo: Photo, mask: np.ndarray, row: Row, ignored: np.ndarray | None) -> Row:
    rows, columns = masks.window_of(mask)
    if row["detector_label"] == "person":  # A person is known by their top.
        height = rows.stop - rows.start
        chest = slice(rows.start + height // 4, rows.start + height // 2 + 1)
        rows = chest if mask[chest, columns].any() else rows
    return {
        "working_mask": masks.encode(mask),
        "colour_shares": colour_shares(photo.pixels[rows, columns][mask[rows, columns]]),
        "ignored": ignored is not None
        and bool(_resized(ignored, mask.shape)[mask].mean() > IGNORED_SHARE),
    }


def crop_of(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A square around the mask, with the rest faded, so that a neighbour lends it no name."""
    rows, columns = masks.window_of(mask)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    reach = np.maximum([height, width], 0.6 * max(height, width)) * 0.58
    middle = np.array([rows.start + rows.stop, columns.start + columns.stop]) / 2
    (y0, x0), (y1, x1) = (middle - reach).clip(0).astype(int), (middle + reach + 1).astype(int)
    crop = pixels[y0:y1, x0:x1]
    faded = cv2.convertScaleAbs(crop, alpha=CONTEXT, beta=BACKDROP * (1 - CONTEXT))
    return np.asarray(
        cv2.copyTo(crop, np.ascontiguousarray(mask[y0:y1, x0:x1]).view(np.uint8), faded)
    )


def phrase_vectors(embedder: Embedder, names: Vocabulary) -> np.ndarray:
    return embedder.embed_texts([f"a photo of a {phrase}." for phrase, _ in names.descriptions])


def label_shares(vector: np.ndarray, embedder: Embedder, names: Vocabulary) -> dict[str, float]:
    texts, labels = phrase_vectors(embedder, names), [label for _, label in names.descriptions]
    shares = shares_of(vector, texts) * [OWN_NAME_WEIGHT if n in names.own else 1 for n in labels]
    distinct, owner = np.unique(labels, return_inverse=True)
    # A label counts its best phrase only, or the background would win by its many.
    totals = np.zeros(len(distinct))
    np.maximum.at(totals, owner, shares)
    totals /= totals.sum()
    return dict(zip(distinct.tolist(), totals.tolist(), strict=True))
