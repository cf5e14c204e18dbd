"""regions: a mask for everything that might be an object, and the embedder's opinion of the main ones."""

from collections.abc import Sequence

import cv2
import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Embedder, EncodedPhoto, Segmenter, shares_of
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.colours import colour_shares
from vlm_data_assets.spatial.discovery import Outline, discover, wholes, without_specks
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

MAX_BOXES = 30
LIKELY_SCORE = 0.7
MIN_AREA = 0.0012  # of the photo, for a box that a question may be about
EXAMINED_DETECTIONS, EXAMINED_OTHERS = 8, 8
IGNORED_SHARE = 0.3
OWN_NAME_WEIGHT = 10  # The user has said that these are there.
GUESSES = 5
BACKDROP, CONTEXT = 128, 0.35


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
        rows = []
        for row, mask, examine in _outlined(photo, encoded):
            if not mask.any():
                continue
            row |= _described(photo, mask, row, ignored) | {"region_id": len(rows)}
            rows.append(row)
            if examine and not row["ignored"]:
                examined.append((row, crop_of(photo.pixels, mask)))
        photo.keep(rows, "no objects found")
    if examined:
        vectors = embedder.embed_crops([crop for _, crop in examined])
        for (row, _), vector in zip(examined, vectors, strict=True):
            row["embedding"] = vector.astype(np.float16).tobytes()
            row["guesses"] = [
                {"label": label, "share": share, "detectable": label in detectable}
                for label, share in _guesses(vector, embedder, names)
            ]


def _outlined(photo: Photo, encoded: EncodedPhoto) -> list[tuple[Row, np.ndarray, bool]]:
    """Each region's first columns, its mask, and whether it earns a look from the embedder."""
    given = photo.given.annotations is not None
    detections = photo["detections"] if given else photo["detections"][:MAX_BOXES]
    if given and not detections:
        return []
    boxes = np.array([row["box"] for row in detections]).reshape(-1, 4) / (photo.size * 2)
    # With no box, the whole photo is prompted, only to learn the size of the masks.
    found = encoded.in_boxes(boxes if len(boxes) else np.array([[0.0, 0, 1, 1]]))
    outlines = [
        Outline(without_specks(logits), float(quality))
        for logits, quality, _ in zip(found.logits, found.quality, boxes, strict=False)
    ]
    likely = [i for i, row in enumerate(detections) if row["score"] >= LIKELY_SCORE]
    large = [i for i in likely if masks.area_of(boxes[i]) >= MIN_AREA]
    large.sort(key=lambda i: -(masks.area_of(boxes[i]) ** 0.1) * detections[i]["score"])
    examine = [outlines[i] for i in (large if given else large[:EXAMINED_DETECTIONS])]
    others: list[Outline] = []
    if not given:
        known = [outlines[i] for i in likely]
        unsure = [o for i, o in enumerate(outlines) if i not in likely and o.is_thing]
        others = wholes(unsure + discover(encoded, known, found.logits.shape[1:]), known)
        examine += others[:EXAMINED_OTHERS]
    regions = []
    for row, box, outline in zip(detections, boxes, outlines, strict=True):
        own = {"box": row["box"], "detector_label": row["label"], "detector_score": row["score"]}
        mask = _given_mask(photo, row) if row["mask"] else _sized(photo, outline, box)
        regions.append((own | {"given": given}, mask, outline))
    for outline in others:
        if not any(outline is own for own in outlines):
            regions.append(
                ({"given": False}, _sized(photo, outline, np.array([0, 0, 1, 1])), outline)
            )
    return [
        (row | {"mask_quality": outline.quality}, mask, any(outline is one for one in examine))
        for row, mask, outline in regions
    ]


def _sized(photo: Photo, outline: Outline, box: np.ndarray) -> np.ndarray:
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
    if row.get("detector_label") == "person":  # A person is known by their top.
        height = rows.stop - rows.start
        chest = slice(rows.start + height // 4, rows.start + height // 2 + 1)
        rows = chest if mask[chest, columns].any() else rows
    return {
        "box": row.get("box") or (masks.box_of(mask) * (photo.size * 2)).tolist(),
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


def _guesses(vector: np.ndarray, embedder: Embedder, names: Vocabulary) -> list[tuple[str, float]]:
    phrases, labels = zip(*names.descriptions(), strict=True)
    texts = embedder.embed_texts([f"a photo of a {phrase}." for phrase in phrases])
    shares = shares_of(vector, texts) * [OWN_NAME_WEIGHT if n in names.own else 1 for n in labels]
    distinct, owner = np.unique(labels, return_inverse=True)
    totals = np.bincount(owner, shares) / shares.sum()
    best = np.argsort(-totals)[:GUESSES]
    return [(str(distinct[i]), float(totals[i])) for i in best]
