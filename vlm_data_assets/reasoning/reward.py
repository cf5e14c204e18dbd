"""Dense reward: minus the distance between the two things that a task names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.errors import RunError, Unusable
from vlm_data_assets.geometry import masks
from vlm_data_assets.grounding.lexicon import Lexicon
from vlm_data_assets.grounding.mentions import find_mentions
from vlm_data_assets.grounding.sight import PRESENT_SCORE
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.pipeline.work import Work
from vlm_data_assets.reasoning.measuring import advance, measured
from vlm_data_assets.spatial.captions import might_be
from vlm_data_assets.spatial.point_clouds import centre_of
from vlm_data_assets.store.schemas import Row

CAMERA = "camera"
RIVAL_AREA = 0.25  # of the largest: a smaller one is in the background
_APART = re.compile(r"\b(?:away|apart|separate|f[au]rther|off|out of)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Goal:
    things: tuple[str, ...]
    apart: bool  # The task is to move them apart, so the reward is the distance itself.

    @classmethod
    def of(cls, task: str, things: Sequence[str] | None, words: Lexicon) -> Goal:
        if not things:
            named = [one for one in find_mentions(task, words) if one.firm]
            things = [task[one.lead if one.colours else one.start : one.end] for one in named]
            things += re.findall(rf"\b{CAMERA}\b", task.lower())
        if len(things := list(dict.fromkeys(things))) != 2:
            raise RunError(
                f"The task must name two things that are known, and names {len(things)}. "
                f"Give them with --objects; one may be '{CAMERA}'."
            )
        return cls(tuple(things), bool(_APART.search(task)))


def _found(thing: str, photo: Photo, words: Lexicon) -> Row:
    """The task says that it is there, so less is asked of a detection than for a training row."""
    *_, named = find_mentions(thing, words)
    sure = {one["object_id"] for one in photo["objects"] if one["label"] == named.label}
    regions = [
        one
        for one in photo["regions"]
        if one["region_id"] in sure
        or (one["detector_label"] == named.label and one["detector_score"] >= PRESENT_SCORE)
        if not one["ignored"] and all(might_be(colour, one) for colour in named.colours)
    ]
    if not regions:
        raise Unusable(f"{thing} was not found")
    largest = max(regions, key=lambda one: masks.area_of(one["box"]))
    if (
        sum(masks.area_of(o["box"]) > RIVAL_AREA * masks.area_of(largest["box"]) for o in regions)
        > 1
    ):
        raise Unusable(f"{thing} could mean several things")
    # As the user's own, it is not dropped for being smaller than its kind: it may be a toy.
    return {"object_id": largest["region_id"], "label": named.label, "named_by": "user"}


def _distance(goal: Goal, source: str, work: Work) -> float:
    (photo,) = measured(work, [source], "objects")
    if not photo["source_images"]:
        raise Unusable(next(iter(photo.drops))[1])
    found = [_found(thing, photo, work.words) for thing in goal.things if thing != CAMERA]
    if len({one["object_id"] for one in found}) < len(found):
        raise Unusable("both names fit the same thing")
    photo.inputs["captions"] = found
    photo.inputs["objects"] = list((photo.by("objects") | photo.by("captions")).values())
    advance(work, [photo], ("depth_maps", "scenes", "point_clouds"))
    if len(photo["point_clouds"]) < len(found):
        raise Unusable("too few depth readings")
    a, b, *_ = [*map(centre_of, photo["point_clouds"]), np.zeros(3)]
    return round(float(np.linalg.norm(a - b)), 3)


def reward_of(goal: Goal, source: str, work: Work) -> Row:
    try:
        meters = _distance(goal, source, work)
    except Unusable as why:
        return {"meters": None, "reward": None, "reason": f"no value: {why.reason}"}
    return {"meters": meters, "reward": meters if goal.apart else -meters, "reason": None}
