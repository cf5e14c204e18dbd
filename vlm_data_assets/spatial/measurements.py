"""measurements: every fact that whole objects allow, with how far it stands clear of its error."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from vlm_data_assets.geometry import measures
from vlm_data_assets.geometry.camera import up_from
from vlm_data_assets.geometry.measures import BETWEEN, COMPARED, NEEDS_GRAVITY, Body, Errors
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.places import SIZES
from vlm_data_assets.spatial.point_clouds import ENDS, points_of
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

MAX_OBJECTS = 12
SENSOR_RELIEF = 0.03
MODEL_RELIEF = 0.3, 0.6  # least and most: even a bent scene keeps near things before far ones
MODEL_FAR = 0.005  # of a depth, for each metre of it: models flatten what is far
EDGE = 0.003  # of the photo's diagonal
OUTLINE = 0.05
TIE = 0.15  # Sizes within this share of each other are "about the same".
LENGTH_TOLERANCE = 0.5
MIN_METRES = 0.02
ROUGH_DEPTH = 0.1  # as in open country
FAR_OFF = 2.5  # times as far as the other
NEAR_SIDES = 0.12  # of two things' widths: the sides that face each other are seen at a slant
FLOOR_SPREAD = 0.04  # of the camera's height

_SIDEWAYS, _UPRIGHT = ENDS["width"], ENDS["height"]
SIDES_NEEDED = dict.fromkeys((*COMPARED, *BETWEEN), _SIDEWAYS | _UPRIGHT) | {
    "lateral": _SIDEWAYS,
    "width": _SIDEWAYS,
    "height": _UPRIGHT,
    "vertical_distance": _UPRIGHT,
    "level": {"bottom"},
}
OF_ONE = ("height", "width", "level", "range")
OFFSETS = ("lateral", "range", "level")


def _length_margin(values: np.ndarray, scale_spread: float, more: float = 0.0) -> float:
    """How many standard deviations fit into LENGTH_TOLERANCE of the length."""
    if abs(values[0]) < MIN_METRES:
        return 0.0
    own = math.hypot(measures.spread_of(values), more) / abs(values[0])
    return float(LENGTH_TOLERANCE / math.hypot(own, scale_spread))


def _of_one(measure: str, body: Body, scene: Row) -> Row:
    values, more = body[measure], 0.0
    if measure == "level":
        values, more = values - scene["floor_level"], FLOOR_SPREAD * scene["floor_level"]
    margin = _length_margin(values, scene["scale_spread"], more) if values[0] > 0 else 0.0
    return {"value": values[0], "length_margin": margin}


def _of_two(measure: str, a: Body, b: Body, scene: Row) -> Row:
    values = measures.between(measure, a, b)
    row = {"value": values[0]}
    if measure in COMPARED:
        readings = measures.readings(measure, a, b)
        margins = [np.sign(values[0]) * one[0] / measures.spread_of(one) for one in readings]
        row["sign_margin"] = max(0.0, min(margins))
    if measure in ("height", "width"):
        row["tie_margin"] = max(0.0, (TIE - abs(readings[0][0])) / measures.spread_of(readings[0]))
    if measure in (*BETWEEN, *OFFSETS):
        more = NEAR_SIDES * (a.width[0] + b.width[0]) if measure == "gap" else 0.0
        row["length_margin"] = _length_margin(values, scene["scale_spread"], more)
    return row


def _wholly_nearer(a: Body, b: Body, scene: Row) -> Row | None:
    """No centre is needed when all that shows of one is nearer than all of the other."""
    row = _of_two("range", a, b, scene)
    near, far = (
        np.linalg.norm(one.points[0], axis=1) for one in (a, b)[:: -1 if row["value"] > 0 else 1]
    )
    return row | {"length_margin": None} if near.max() < far.min() else None


def _wholly_beside(a: Body, b: Body, cut: list[set[str]], scene: Row) -> Row | None:
    """Nor when all of one is left of all of the other, and what is hidden lies farther out."""
    row = _of_two("lateral", a, b, scene)
    way = -1 if row["value"] > 0 else 1
    left, right = (one.points[0, :, 0] / one.points[0, :, 2] for one in (a, b)[::way])
    left_cut, right_cut = cut[::way]
    apart = left.max() < right.min() and "right" not in left_cut and "left" not in right_cut
    return row | {"length_margin": None} if apart else None


def _despite_cuts(name: str, bodies: list[Body], cut: list[set[str]], scene: Row) -> Row | None:
    if len(bodies) == 1:
        return None
    if name == "range":
        return _wholly_nearer(bodies[0], bodies[1], scene)
    return _wholly_beside(bodies[0], bodies[1], cut, scene) if name == "lateral" else None


def _facing_sides(own: Body, other: Body) -> set[str]:
    """The sides of `own` on which a hidden part could come nearer to `other`."""
    x, y = other.centre[0, :2] / other.centre[0, 2] - own.centre[0, :2] / own.centre[0, 2]
    sides = {"right" if x > 0 else "left"} if abs(x) > abs(y) / 2 else set()
    return sides | ({"bottom" if y > 0 else "top"} if abs(y) > abs(x) / 2 else set())


def _size_doubt(name: str, things: list[tuple[str, Body]], scene: Row) -> str | None:
    """Why two things' sizes are not to be compared, whatever the margin."""
    if name not in SIZES or len(things) != 2:
        return None
    (label, small), (other, large) = sorted(things, key=lambda thing: thing[1][name][0])
    is_rough = scene["depth_spread"] >= ROUGH_DEPTH
    if label == other == "person" and name != "height":
        return "people differ in width by their pose"
    if is_rough and label == other:
        return "like things differ by less than their depths err"
    if is_rough and small["range"][0] > FAR_OFF * large["range"][0]:
        return "a depth model shrinks what is far off"
    return None


def _facts(ids: list[int]) -> Iterator[tuple[str, tuple[int, ...]]]:
    yield from itertools.product(OF_ONE, itertools.combinations(ids, 1))
    yield from itertools.product((*COMPARED, *BETWEEN), itertools.combinations(ids, 2))


def bodies_of(photo: Photo, scene: Row, clouds: dict[int, np.ndarray]) -> dict[int, Body]:
    sensed = "depth" in scene["given"]
    errors = Errors(
        focal=scene["focal_spread"],
        tilt=scene["tilt_spread"],
        depth=scene["depth_spread"],
        far=0.0 if sensed else MODEL_FAR,
        # Where things of known size disagree on the scale, the model has bent the scene.
        relief=SENSOR_RELIEF if sensed else np.clip(scene["scale_spread"], *MODEL_RELIEF),
        edge=EDGE * math.hypot(*photo.size) / scene["intrinsics"][0],
        outline=OUTLINE,
        sensed=sensed,
    )
    up = np.array(scene["up"] or up_from(0.0, 0.0))
    found = measures.bodies(list(clouds.values()), up, errors, np.random.default_rng(photo.seed()))
    return dict(zip(clouds, found, strict=True))


def measure(name: str, bodies: list[Body], scene: Row) -> Row | None:
    """None where the scene lacks the gravity or the floor that the measure needs."""
    if name in NEEDS_GRAVITY and scene["up"] is None:
        return None
    if len(bodies) == 2:
        return _of_two(name, bodies[0], bodies[1], scene)
    if name == "level" and scene["floor_level"] is None:
        return None
    return _of_one(name, bodies[0], scene)


def measure_scene(photo: Photo, names: Vocabulary) -> None:
    scene, clouds = photo.one("scenes"), photo.by("point_clouds")
    ids = sorted(sorted(clouds, key=lambda i: len(clouds[i]["cut_sides"]))[:MAX_OBJECTS])
    if len(clouds) > MAX_OBJECTS:
        photo.drop("object", f"beyond the first {MAX_OBJECTS}", count=len(clouds) - MAX_OBJECTS)
    bodies = bodies_of(photo, scene, {i: points_of(clouds[i]) for i in ids})
    origin = {"given": scene["given"], "estimated": scene["estimated"]}
    # A depth model bends a road that runs far off, and so would lift one car above another.
    bent = "depth" not in scene["given"] and photo.one("filtered_images")["setting"] == "outdoor"
    grounded = {
        i for i, found in photo.by("objects").items() if bent and names.stands(found["label"])
    }
    labels = {i: found["label"] for i, found in photo.by("objects").items()}
    rows = []
    for name, own in _facts(ids):
        needed = [SIDES_NEEDED[name]] * len(own)
        if name == "gap":
            needed = [_facing_sides(bodies[a], bodies[b]) for a, b in (own, own[::-1])]
        cut = [set(clouds[i]["cut_sides"]) for i in own]
        if any(map(set.intersection, cut, needed, strict=True)):
            if found := _despite_cuts(name, [bodies[i] for i in own], cut, scene):
                rows.append({"measure": name, "object_ids": list(own)} | found | origin)
            else:
                photo.drop("fact", "an object is cut off on that side")
        elif name in ("level", "vertical_distance") and grounded >= set(own):
            photo.drop("fact", "the slope of open ground is unknown")
        elif why := _size_doubt(name, [(labels[i], bodies[i]) for i in own], scene):
            photo.drop("fact", why)
        elif found := measure(name, [bodies[i] for i in own], scene):
            rows.append({"measure": name, "object_ids": list(own)} | found | origin)
        else:
            photo.drop("fact", "no floor or level surface in view")
    photo.keep(rows, "nothing whole to measure")
