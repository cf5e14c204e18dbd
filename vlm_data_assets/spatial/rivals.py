"""Everything else in view that a reader might take for an object."""

from vlm_data_assets.geometry import masks
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.naming import SAME_THING, is_piece_of
from vlm_data_assets.spatial.proposals import SAME_BOX
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.spatial.votes import proposed_as, share_for
from vlm_data_assets.store.schemas import Row

RIVAL_SCORE, RIVAL_SHARE, RIVAL_PROPOSAL = 0.4, 0.4, 0.15
LIKE_PROPOSAL = 0.5  # of the object's own score: like things score alike
FAINT_AREA, WITHIN = 0.2, 0.8


def _is_within(inner: masks.Box, outer: masks.Box) -> bool:
    return masks.shared_area(inner, outer) > WITHIN * masks.area_of(inner)


def _is_faint_rival(box: masks.Box, own: masks.Box, rivals: list[Row], photo: Photo) -> bool:
    """A box that has earned no mask still counts, if it is of like size and stands apart."""
    area, own_area = masks.area_of(box), masks.area_of(own)
    return (
        area > FAINT_AREA * own_area
        and masks.shared_area(own, box) < 0.5 * min(area, own_area)
        and all(masks.box_iou(box, region["box"]) < SAME_BOX for region in photo["regions"])
        and not any(_is_within(one["box"], box) or _is_within(box, one["box"]) for one in rivals)
    )


def _is_agreed_other(region: Row, label: str) -> bool:
    """Whether both detectors give it one other name, and no model leans to `label`."""
    other = region["detector_label"]
    doubted = proposed_as(region, [label]) or share_for(region, [label]) >= RIVAL_SHARE
    return other != label and proposed_as(region, [other]) > 0 and not doubted


def rivals_of(own: Row, label: str, photo: Photo, names: Vocabulary) -> list[Row]:
    family = names.family(label)
    named = {one["object_id"]: one["label"] for one in photo["objects"]}
    least = max(RIVAL_PROPOSAL, LIKE_PROPOSAL * proposed_as(own, family))

    def is_rival(other: Row) -> bool:
        score = other["detector_score"] or 0.0
        detected = other["detector_label"] in family and score >= RIVAL_SCORE
        detected = detected or proposed_as(other, family) >= least
        if other is own or not (detected or share_for(other, family) >= RIVAL_SHARE):
            return False
        called = named.get(other["region_id"], label)
        is_vague = names.kind(called).general or names.kind(label).general
        if called != label and not (is_vague or proposed_as(other, [label])):
            return False  # What is plainly a truck is not taken for a car.
        if not is_vague and _is_agreed_other(other, label):
            return False
        around = masks.shared_area(own["box"], other["box"]) > 0.5 * masks.area_of(own["box"])
        if is_piece_of(own, other, label, names) or (around and not detected):
            return False  # The embedder saw the object itself in that crop.
        is_holder = other["detector_label"] not in (None, *family)
        if is_holder and _is_within(own["box"], other["box"]):
            return False  # So did the proposer, in the box of the table that it lies on.
        if _is_within(other["box"], own["box"]) and not proposed_as(other, family):
            return False  # a fragment, or something mostly hidden behind it
        # A part of the object, or a second box around it, is no other object.
        pair = own["working_mask"], other["working_mask"]
        return masks.shared_share(*pair, photo.working_shape) < SAME_THING

    rivals = list(filter(is_rival, photo["regions"]))
    proposed = [one for one in photo["proposals"] if one["score"] >= least]
    return rivals + [
        {"box": one["box"], "region_id": None, "embedding": None, "colour_shares": None}
        for one in (*photo["detections"], *proposed)
        if one["label"] == label and _is_faint_rival(one["box"], own["box"], rivals, photo)
    ]
