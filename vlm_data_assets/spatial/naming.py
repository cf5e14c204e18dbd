"""objects: the regions whose name can be trusted."""

from collections.abc import Collection

import numpy as np

from vlm_data_assets.errors import Unusable
from vlm_data_assets.geometry import masks
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.vocabulary import BACKGROUND, Vocabulary
from vlm_data_assets.store.schemas import Row

# (detector's score, embedder's share): the surer one is, the less is asked of the other.
AGREEMENTS = ((0.99, 0.05), (0.97, 0.3), (0.9, 0.7))
EMBEDDER_ALONE = 0.8
MIN_MASK_FIT = 0.6
MIN_MASK_QUALITY_ALONE = 0.85
SAME_THING = 0.75
DEPICTIONS = ("picture", "mirror", "tv", "laptop")


def share_for(region: Row, labels: Collection[str]) -> float:
    return float(sum(one["share"] for one in region["guesses"] or () if one["label"] in labels))


def _name(region: Row, names: Vocabulary) -> tuple[str, str, float]:
    """The label, who gave it, and how sure they are."""
    label, score = region["detector_label"], region["detector_score"] or 0.0
    if region["ignored"]:
        raise Unusable("under the ignore mask")
    if region["given"] and score == 1:
        return label, "user", 1.0
    if region["guesses"] is None:
        raise Unusable("too small, unsure or crowded out")
    best = region["guesses"][0]
    if best["label"] in names.own and best["share"] >= EMBEDDER_ALONE:
        return best["label"], "embedder", best["share"]
    share = share_for(region, [label])
    if any(score >= least and share >= needed for least, needed in AGREEMENTS):
        return label, "detector and embedder", score
    # Where the detector knows the name and withholds it, the embedder is seldom right.
    if best["label"] != BACKGROUND and not best["detectable"]:
        unknown = {guess["label"] for guess in region["guesses"] if not guess["detectable"]}
        family = share_for(region, names.family(best["label"]) & unknown)
        crisp = region["mask_quality"] >= MIN_MASK_QUALITY_ALONE
        if family >= EMBEDDER_ALONE and best["share"] >= 0.7 * family and crisp:
            return best["label"], "embedder", best["share"]
    raise Unusable("name not confirmed")


def _check_place(
    own: Row, mask: np.ndarray, photo: Photo, kept: list[tuple[Row, np.ndarray]]
) -> None:
    if masks.box_iou(masks.box_of(mask) * (photo.size * 2), own["box"]) < MIN_MASK_FIT:
        raise Unusable("mask does not fit its box")
    for other, other_mask in kept:
        if masks.shared_area(own["box"], other["box"]):
            shared = np.count_nonzero(mask & other_mask)
            if shared > SAME_THING * min(np.count_nonzero(mask), np.count_nonzero(other_mask)):
                raise Unusable("part or double of another object")


def _is_depicted(own: Row, regions: list[Row]) -> bool:
    area = masks.area_of(own["box"])
    return any(
        share_for(frame, DEPICTIONS) >= 0.5
        and masks.area_of(frame["box"]) > 1.5 * area
        and masks.shared_area(own["box"], frame["box"]) > 0.95 * area
        for frame in regions
    )


def name_objects(photo: Photo, names: Vocabulary, ignore: Collection[str]) -> None:
    kept: list[tuple[Row, np.ndarray]] = []
    for region in photo["regions"]:
        try:
            label, named_by, confidence = _name(region, names)
            if names.called(label) & set(ignore):
                raise Unusable("label is ignored")
            mask = masks.decode(region["working_mask"], photo.working_shape)
            if named_by != "user":
                _check_place(region, mask, photo, kept)
                if _is_depicted(region, photo["regions"]):
                    raise Unusable("in a picture, mirror or screen")
        except Unusable as why:
            photo.drop("object", why.reason)
            continue
        own = {"object_id": region["region_id"], "label": label, "box": region["box"]}
        kept.append((own | {"named_by": named_by, "confidence": confidence}, mask))
    rows = (row | {"mask": masks.encode(mask, photo.size[::-1])} for row, mask in kept)
    photo.keep(rows, "no object could be named for sure")
