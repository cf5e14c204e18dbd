"""point_clouds: each object's visible points in the camera's frame, and its hidden sides."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.geometry import clouds, masks
from vlm_data_assets.geometry.camera import Camera
from vlm_data_assets.geometry.measures import extents, height_doubt
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.depth_maps import metres_of
from vlm_data_assets.spatial.naming import is_piece_of
from vlm_data_assets.spatial.vocabulary import Kind, Vocabulary
from vlm_data_assets.store.schemas import Row

MODEL_BLUR_CELLS, SENSOR_BLUR_CELLS = 2.0, 3.0
OCCLUDER_SCORE = 0.5
FRAGMENT_DEVIATIONS = 2.5
DIAMETERS, DIAMETER_SPREAD = {"can": 0.075, "bottle": 0.072, "jar": 0.08}, 0.2
LYING = 1.5  # width over height
ENDS = {"height": {"top", "bottom"}, "width": {"left", "right"}}


@dataclass(frozen=True)
class Lifted:
    points: np.ndarray
    cut_sides: set[str]


def camera_of(scene: Row, photo: Photo) -> Camera:
    return Camera(*photo.size, *scene["intrinsics"], distortion=tuple(scene["distortion"]))  # type: ignore[misc]


def points_of(cloud: Row) -> np.ndarray:
    return np.frombuffer(cloud["points"], "<f4").reshape(-1, 3).astype(float)


def centre_of(cloud: Row) -> np.ndarray:
    return np.asarray(np.median(points_of(cloud), axis=0))


def _may_hide(region: Row) -> bool:
    return (region["detector_score"] or 1) >= OCCLUDER_SCORE or bool(region["guesses"])


def _union(photo: Photo, regions: Iterable[Row]) -> np.ndarray:
    union = np.zeros(photo.working_shape, bool, order="F")
    for region in regions:
        union |= masks.decode(region["working_mask"], photo.working_shape)
    return union


def _sides_missed(
    own: Row, mask: np.ndarray, label: str, photo: Photo, names: Vocabulary
) -> set[str]:
    """The sides that lie beyond the frame, or beyond a mask that caught only a piece."""
    box = masks.box_of(mask)
    cut = clouds.sides_at_frame(box) | clouds.ends_at_frame(mask)
    cut |= clouds.sides_at_frame(np.array(own["box"]) / (photo.size * 2))
    for other in photo["regions"]:
        if not own["given"] and is_piece_of(own, other, label, names):
            cut |= clouds.sides_exceeded(box * (photo.size * 2), other["box"])
    return cut


def lift_objects(
    photo: Photo, wanted: list[int], camera: Camera, scale: float, names: Vocabulary
) -> dict[int, Lifted]:
    """Leaves out an object that has too few depth readings."""
    if not wanted:
        return {}
    depth_map, regions = photo.one("depth_maps"), photo.by("regions", "region_id")
    depth, shape = scale * metres_of(depth_map), photo.working_shape
    cells = SENSOR_BLUR_CELLS if depth_map["from_sensor"] else MODEL_BLUR_CELLS
    blur = cells * np.sqrt(np.prod(shape) / depth.size)
    things = _union(photo, filter(_may_hide, regions.values()))
    labels = {one["object_id"]: one["label"] for one in photo["objects"]}
    kinds = {
        label: _union(photo, (regions[i] for i in labels if labels[i] == label))
        for label in {labels[i] for i in wanted}
    }
    lifted = {}
    for object_id in wanted:
        own, label = regions[object_id], labels[object_id]
        mask = masks.decode(own["working_mask"], shape)
        if (points := clouds.lift(mask, depth, camera, blur)) is not None:
            points = points if depth_map["from_sensor"] else clouds.unsmeared(points)
            cut = clouds.hidden_sides(mask, things & ~mask, kinds[label] & ~mask, depth, blur)
            lifted[object_id] = Lifted(points, cut | _sides_missed(own, mask, label, photo, names))
    return lifted


def against_usual_size(lifted: Lifted, kind: Kind, up: np.ndarray) -> tuple[float, float] | None:
    """The usual size of its kind over its own, and the usual spread. None if it cannot tell."""
    seen, measure = extents(lifted.points, up), "height" if kind.height else "width"
    usual = kind.height or kind.width
    if usual is None or lifted.cut_sides & ENDS[measure] or seen[measure] <= 0:
        return None
    if seen["height"] < kind.slender * seen["width"]:
        return None
    doubt = height_doubt(lifted.points, up) if measure == "height" else 0.0
    return usual[0] / seen[measure], math.hypot(usual[1], doubt)


def against_usual_girth(lifted: Lifted, label: str, up: np.ndarray) -> tuple[float, float] | None:
    """The same by diameter, for a round thing that stands. It holds however steep the view is."""
    if label not in DIAMETERS or lifted.cut_sides & ENDS["width"]:
        return None
    seen = extents(lifted.points, up)
    if not 0 < seen["width"] <= LYING * seen["height"]:
        return None
    return (DIAMETERS[label] / seen["width"], DIAMETER_SPREAD)


def _is_fragment(lifted: Lifted, found: Row, scene: Row, names: Vocabulary) -> bool:
    """A can of a third its usual height is more likely the lid of one."""
    if found["named_by"] == "user" or scene["up"] is None:
        return False
    size = against_usual_size(lifted, names.kind(found["label"]), np.array(scene["up"]))
    spread = math.hypot(size[1], scene["depth_spread"]) if size else 0
    return size is not None and math.log(size[0]) > FRAGMENT_DEVIATIONS * spread


def make_clouds(photo: Photo, names: Vocabulary) -> None:
    scene, wanted = photo.one("scenes"), list(photo.by("captions"))
    lifted = lift_objects(photo, wanted, camera_of(scene, photo), scene["scale"], names)
    if missing := len(wanted) - len(lifted):
        photo.drop("object", "too few depth readings", count=missing)
    for object_id, one in list(lifted.items()):
        if _is_fragment(one, photo.by("objects")[object_id], scene, names):
            photo.drop("object", "far smaller than its kind")
            del lifted[object_id]
    rows = (
        {
            "object_id": object_id,
            "points": one.points.astype("<f4").tobytes(),
            "cut_sides": sorted(one.cut_sides),
        }
        for object_id, one in lifted.items()
    )
    photo.keep(rows, "no object has a usable point cloud")
