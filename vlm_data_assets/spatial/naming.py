"""objects: the regions whose name can be trusted."""

import math
from collections.abc import Collection

import numpy as np

from vlm_data_assets.errors import Unusable
from vlm_data_assets.geometry import masks
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.spatial.votes import (
    BY_DETECTOR,
    NEAR_BEST,
    PROPOSED_SCORE,
    SURE_SHARE,
    name_of,
    proposed_as,
    share_for,
)
from vlm_data_assets.store.schemas import Row

MIN_MASK_FIT = 0.6
SAME_THING, INSIDE = 0.6, 0.9  # of the smaller mask
PART_AREAS = 0.25, 0.7  # of the whole's box
CLEAR_PROPOSAL, FRAME_PROPOSAL, FRAME_SHARE = 0.4, 0.25, 0.4
SURE_HELD = 0.98
PARTS = {("keyboard", "laptop"), ("tv", "laptop"), ("vase", "potted plant")}
DEPICTIONS = ("picture", "mirror", "wall decoration", "tv", "laptop")


def is_piece_of(own: Row, other: Row, label: str, names: Vocabulary) -> bool:
    """Whether `other` is more of the same bed, say, that the object's mask has missed."""
    if other is own or not names.kind(label).in_pieces or (other["detector_score"] or 0) >= 0.97:
        return False
    alike = other["detector_label"] == label or proposed_as(other, [label]) >= PROPOSED_SCORE
    alike = alike or share_for(other, [label]) >= SURE_SHARE
    return alike and masks.shared_area(own["box"], other["box"]) > 0


def _is_held(*pair: Row) -> bool:
    """Whether one mask has swallowed a small thing of its own, as a player's does the glove."""
    small, large = sorted(pair, key=lambda one: masks.area_of(one["box"]))
    labels = small["detector_label"], large["detector_label"]
    return (
        masks.area_of(small["box"]) < PART_AREAS[0] * masks.area_of(large["box"])
        and (small["detector_score"] or 0) >= SURE_HELD
        and labels[0] not in (labels[1], "person")  # One in a car is mostly hidden.
        and labels[1] is not None
        and labels not in PARTS
    )


def _check_place(own: Row, mask: np.ndarray, photo: Photo, kept: list[Row]) -> None:
    if masks.box_iou(masks.box_of(mask) * (photo.size * 2), own["box"]) < MIN_MASK_FIT:
        raise Unusable("mask does not fit its box")
    for other in kept:
        pair = own["working_mask"], other["working_mask"]
        is_shared = masks.shared_share(*pair, photo.working_shape) >= SAME_THING
        if is_shared and not _is_held(own, other):
            raise Unusable("part or double of another object")
    if _is_depicted(own, photo["regions"]):
        raise Unusable("in a picture, mirror or screen")


def _holds_another(own: Row, label: str, photo: Photo) -> bool:
    """Whether a good part of the mask is as surely one of its kind, as with two cans in a row."""
    least, mask = NEAR_BEST * max(proposed_as(own, [label]), CLEAR_PROPOSAL), own["working_mask"]
    return any(
        PART_AREAS[0] < masks.area_of(other["box"]) / masks.area_of(own["box"]) < PART_AREAS[1]
        and proposed_as(other, [label]) >= least
        and masks.shared_share(mask, other["working_mask"], photo.working_shape) > INSIDE
        for other in photo["regions"]
    )


def _is_depicted(own: Row, regions: list[Row]) -> bool:
    area = masks.area_of(own["box"])
    return any(
        (
            share_for(frame, DEPICTIONS) >= FRAME_SHARE
            or proposed_as(frame, DEPICTIONS) >= FRAME_PROPOSAL
        )
        and masks.area_of(frame["box"]) > 1.5 * area
        and masks.shared_area(own["box"], frame["box"]) > 0.95 * area
        for frame in regions
    )


def name_objects(photo: Photo, names: Vocabulary, ignore: Collection[str]) -> None:
    kept: list[Row] = []
    rows = []
    for region in photo["regions"]:
        try:
            area = masks.area_of(region["box"]) / math.prod(photo.size)
            label, named_by, confidence = name_of(region, names, area)
            if names.called(label) & set(ignore):
                raise Unusable("label is ignored")
            mask = masks.decode(region["working_mask"], photo.working_shape)
            if named_by != "user":
                _check_place(region, mask, photo, kept)
                if named_by != BY_DETECTOR and _holds_another(region, label, photo):
                    raise Unusable("one mask for several objects")
        except Unusable as why:
            photo.drop("object", why.reason)
            continue
        kept.append(region)
        own = {"object_id": region["region_id"], "label": label, "box": region["box"]}
        own["mask"] = masks.encode(mask, photo.size[::-1])
        rows.append(own | {"named_by": named_by, "confidence": confidence})
    photo.keep(rows, "no object could be named for sure")
