"""scenes: each photo's camera, gravity, floor and scale. What is given beats an estimate."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from vlm_data_assets.errors import RunError
from vlm_data_assets.geometry import planes, vanishing
from vlm_data_assets.geometry.camera import Camera, cell_centres, pitch_and_roll, up_from, values_at
from vlm_data_assets.geometry.scale import settle
from vlm_data_assets.geometry.vanishing import Orientation
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.depth_maps import metres_of
from vlm_data_assets.spatial.point_clouds import (
    against_usual_girth,
    against_usual_size,
    lift_objects,
)
from vlm_data_assets.spatial.vocabulary import Vocabulary

USUAL_FOCAL, USUAL_FOCAL_SPREAD = 0.62, 0.3  # in photo diagonals: a phone's 27 mm lens
EXIF_FOCAL_SPREAD, MODEL_FOCAL_SPREAD, LEAST_FOCAL_SPREAD = 0.04, 0.1, 0.06
PLANE_TILT_SPREAD, SENSED_TILT_SPREAD, LEAST_TILT_SPREAD = np.radians([4.0, 1.0, 1.8])
KNOWN = 1e-4  # The spread of what the user gives.
SENSOR_SPREAD = 0.01
FLOOR_DEPTHS = 1.0, 2.3  # A surface nearer to a hand-held camera than this is furniture.
MAX_PITCH_AWAY_FROM_TABLES = np.radians(45)
GRID = 64


@dataclass(frozen=True)
class Trust:
    """How a depth model errs in one kind of scene."""

    factor: float  # true over estimated depth
    spread: float
    focal_power: float  # 1: it infers depth from size alone, as if through its training lens
    depth_spread: float  # of one object against the rest


# A depth model has learnt whole rooms and streets. Elsewhere its scale is a guess.
ROOM = Trust(0.97, 0.12, 0.5, 0.05)
STREET = Trust(0.92, 0.16, 1.0, 0.08)
CORNER = Trust(0.9, 0.3, 0.5, 0.05)
TABLE = Trust(0.6, 0.3, 0.5, 0.05)
OPEN_AIR = Trust(1.0, 0.6, 1.0, 0.1)
STREET_THINGS = {"car", "truck", "van", "bus", "traffic light"}
ROOM_DEPTH = 2.0


def _trust(photo: Photo, depth: np.ndarray, has_plane: bool) -> Trust:
    setting = photo.one("filtered_images")["setting"]
    if setting == "outdoor":
        traffic = any(found["label"] in STREET_THINGS for found in photo["objects"])
        return STREET if traffic and has_plane else OPEN_AIR
    if setting == "tabletop":
        return TABLE
    return ROOM if np.median(depth) >= ROOM_DEPTH else CORNER


def _first_camera(photo: Photo) -> tuple[Camera, float]:
    known, depth_map = photo.given.calibration, photo.one("depth_maps")
    width, height = photo.size
    if lens := known.intrinsics:
        photo.given.check_size("intrinsics", (lens.width, lens.height), width, height)
        if not (0.25 < lens.cx / width < 0.75 and 0.25 < lens.cy / height < 0.75):
            raise RunError(
                f"The intrinsics of {photo.given.source} put its centre at ({lens.cx:g}, "
                f"{lens.cy:g}), but it is {width}x{height} pixels. They are for another size."
            )
        if min(lens.fx, lens.fy) < 0.1 * width:
            raise RunError(f"fx and fy of {photo.given.source} must be in pixels, not millimetres.")
        distortion = tuple(known.distortion or ())
        return Camera(width, height, lens.fx, lens.fy, lens.cx, lens.cy, distortion), KNOWN
    if focal := photo.one("source_images")["exif_focal"]:
        return Camera.centred(width, height, focal), EXIF_FOCAL_SPREAD
    if depth_map["focal_is_estimate"]:
        return Camera.centred(width, height, depth_map["model_focal"] * height), MODEL_FOCAL_SPREAD
    return Camera.centred(
        width, height, USUAL_FOCAL * math.hypot(width, height)
    ), USUAL_FOCAL_SPREAD


def _surface(photo: Photo, depth: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Points on a coarse grid over the photo, and their normals."""
    shares = cell_centres(np.argwhere(np.ones((GRID, GRID))), (GRID, GRID))
    usable = np.ones(len(shares), bool)
    if not depth.all():
        from scipy.ndimage import distance_transform_edt

        gaps, nearest = distance_transform_edt(depth == 0, return_indices=True)
        usable, depth = values_at(gaps, shares) < len(depth) / GRID, depth[tuple(nearest)]
    if (ignored := photo.given.ignored(*photo.size)) is not None:
        usable &= ~values_at(ignored, shares)
    points = camera.rays(shares) * values_at(depth, shares)[:, None]
    normals = planes.surface_normals(points.reshape(GRID, GRID, 3)).reshape(-1, 3)
    usable &= points[:, 2] > 0
    return points[usable], normals[usable]


def _is_too_steep(photo: Photo, plane: planes.Plane) -> bool:
    """People look steeply down at a table. In a room, such a plane is a sofa's back or a slope."""
    steep = pitch_and_roll(plane.up)[0] > MAX_PITCH_AWAY_FROM_TABLES
    sensed = photo.one("depth_maps")["from_sensor"]
    return bool(steep and not sensed and photo.one("filtered_images")["setting"] != "tabletop")


def _orient(photo: Photo, depth: np.ndarray) -> tuple[Camera, Orientation, bool]:
    """The camera, its orientation, and whether gravity is known."""
    camera, focal_spread = _first_camera(photo)
    if given_up := photo.given.calibration.up:
        prior = Orientation(np.array(given_up) / math.hypot(*given_up), KNOWN, 1.0, focal_spread)
        if focal_spread == KNOWN:
            return camera, prior, True
        # A given up must hold at any zoom, so the edges get a loose one and settle only the lens.
        found = _refined(photo, camera, replace(prior, tilt_spread=PLANE_TILT_SPREAD))
        found = replace(found, up=prior.up, tilt_spread=KNOWN)
    else:
        rng = np.random.default_rng(photo.seed())
        plane = planes.support_plane(*_surface(photo, depth, camera), rng)
        if plane is None or _is_too_steep(photo, plane):
            return camera, Orientation(up_from(0.0, 0.0), 0.0, 1.0, focal_spread), False
        sensed = photo.one("depth_maps")["from_sensor"]
        tilt_spread = SENSED_TILT_SPREAD if sensed else PLANE_TILT_SPREAD
        found = _refined(photo, camera, Orientation(plane.up, tilt_spread, 1.0, focal_spread))
    if focal_spread > KNOWN:
        camera = Camera.centred(*photo.size, camera.fx * found.zoom)
    return camera, found, True


def _refined(photo: Photo, camera: Camera, prior: Orientation) -> Orientation:
    ends, errors = vanishing.find_edges(photo.pixels)
    rays = camera.rays(ends.reshape(-1, 2))[:, :2].reshape(-1, 2, 2)
    found = vanishing.refine(rays, errors, prior)
    return replace(
        found,
        tilt_spread=min(math.hypot(found.tilt_spread, LEAST_TILT_SPREAD), prior.tilt_spread),
        zoom_spread=min(math.hypot(found.zoom_spread, LEAST_FOCAL_SPREAD), prior.zoom_spread),
    )


def _as_one(witnesses: list[tuple[float, float]]) -> tuple[float, float]:
    """Like things in one photo are often of one make, so three bottles are not three witnesses."""
    least = min(spread for _, spread in witnesses)
    clear = [factor for factor, spread in witnesses if spread < 1.5 * least]
    return float(np.median(clear)), least / len(clear) ** 0.25


def _known_sizes(
    photo: Photo, camera: Camera, up: np.ndarray, names: Vocabulary, trust: Trust
) -> list[tuple[float, float]]:
    """What each whole thing of a usual size says of the scale."""
    kinds = {found["object_id"]: names.kind(found["label"]) for found in photo["objects"]}
    sized = [object_id for object_id, kind in kinds.items() if kind.height or kind.width]
    objects, witnesses = photo.by("objects"), defaultdict(list)
    for object_id, lifted in lift_objects(photo, sized, camera, 1.0, names).items():
        label = objects[object_id]["label"]
        girth = against_usual_girth(lifted, label, up)
        if found := girth or against_usual_size(lifted, kinds[object_id], up):
            own = found[0], math.hypot(found[1], 1.5 * trust.depth_spread)
            witnesses[label].append(own)
    return [_as_one(own) for own in witnesses.values()]


def make_scene(photo: Photo, names: Vocabulary) -> None:
    known, depth_map = photo.given.calibration, photo.one("depth_maps")
    depth = metres_of(depth_map)
    camera, orientation, has_gravity = _orient(photo, depth)
    up, trust = orientation.up, _trust(photo, depth, has_gravity)
    lowest = planes.lowest_level(*_surface(photo, depth, camera), up) if has_gravity else None
    on_table = photo.one("filtered_images")["setting"] == "tabletop"
    scale, scale_spread, depth_spread = 1.0, SENSOR_SPREAD, SENSOR_SPREAD
    if not depth_map["from_sensor"]:
        trained = depth_map["model_focal"]
        power = 1.0 if depth_map["focal_is_estimate"] else trust.focal_power
        lens = (camera.fy / camera.height / trained) ** power if trained else 1.0
        witnesses = [(trust.factor * lens, trust.spread)]
        witnesses += _known_sizes(photo, camera, up, names, trust)
        if known.height_m and lowest and not on_table:
            witnesses = [(known.height_m / -lowest, trust.depth_spread / 2)]
        (scale, scale_spread), depth_spread = settle(witnesses), trust.depth_spread
    floor = -known.height_m if known.height_m and has_gravity else None
    if floor is None and lowest and not on_table:
        floor = scale * lowest if FLOOR_DEPTHS[0] < -scale * lowest < FLOOR_DEPTHS[1] else None
    facts = {
        "intrinsics": known.intrinsics,
        "distortion": known.distortion,
        "gravity": known.up,
        "camera_height": known.height_m,
        "depth": known.depth,
        "objects": photo.given.annotations,
    }
    absent = {"distortion": True, "gravity": not has_gravity, "camera_height": floor is None}
    photo.rows = [
        {
            "intrinsics": [camera.fx, camera.fy, camera.cx, camera.cy],
            "distortion": list(camera.distortion),
            "focal_spread": orientation.zoom_spread,
            "up": up.tolist() if has_gravity else None,
            "tilt_spread": orientation.tilt_spread,
            "floor_level": floor,
            "scale": scale,
            "scale_spread": scale_spread,
            "depth_spread": depth_spread,
            "given": [name for name, value in facts.items() if value],
            "estimated": [name for name, value in facts.items() if not (value or absent.get(name))],
        }
    ]
