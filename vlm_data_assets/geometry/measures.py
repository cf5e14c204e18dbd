"""The ten measures, each with its error, found by measuring many perturbed copies of the scene."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vlm_data_assets.geometry.camera import level_axes, pitch_and_roll, up_from

DRAWS = 64
POINTS_PER_DRAW = 200
EXTREMES = 0.5, 99.5  # percentiles
VISIBLY_LARGER, VISIBLY_APART = 0.12, 0.12  # shares, below which a person would not call it
TOP_FOR_SIDE = 0.4  # of the height of a cube that is seen from straight above
FLAT = 2.0  # width over height, past which the doubt grows no more
COMPARED = ("lateral", "range", "level", "height", "width", "size")
BETWEEN = ("distance", "gap", "vertical_distance", "horizontal_distance")
NEEDS_GRAVITY = ("level", "height", "size", "vertical_distance", "horizontal_distance")


@dataclass(frozen=True)
class Errors:
    """Standard deviations: shares, but for the two angles."""

    focal: float = 0.0
    tilt: float = 0.0
    depth: float = 0.0  # of one object against the rest
    far: float = 0.0  # more of that, for each metre of its depth
    relief: float = 0.0  # of how deep the scene is, and each object
    edge: float = 0.0  # radians, of a mask's outline
    outline: float = 0.0  # of an object's extent
    sensed: bool = False  # Then a wrong focal length misplaces things sideways, not in depth.


@dataclass(frozen=True)
class Body:
    """An object's extents. Row 0 of each array is the estimate; the rest are its draws."""

    centre: np.ndarray
    width: np.ndarray
    bottom: np.ndarray
    top: np.ndarray
    up: np.ndarray
    points: np.ndarray  # (rows, n, 3), a sample

    def __getitem__(self, measure: str) -> np.ndarray:
        match measure:
            case "lateral":
                return self.centre[:, 0]
            case "range":
                return np.asarray(np.linalg.norm(self.centre, axis=1))
            case "level":
                return self.bottom
            case "height":
                return np.asarray(self.top - self.bottom)
            case "size":
                return np.asarray(self["height"] * self.width)
            case "width":
                return self.width
        raise KeyError(measure)


def _bounds(points: np.ndarray, up: np.ndarray) -> np.ndarray:
    """(..., n, 3) points to (2, ..., 4): the least and most x, y, z and level."""
    levels = points @ up[..., None]
    return np.asarray(np.percentile(np.concatenate([points, levels], -1), EXTREMES, axis=-2))


def extents(points: np.ndarray, up: np.ndarray) -> dict[str, float]:
    low, high = _bounds(points, up)
    return {"width": high[0] - low[0], "height": high[3] - low[3]}


def height_doubt(points: np.ndarray, up: np.ndarray) -> float:
    """As a share. Seen from above, a depth model may take a squat thing's top for its side."""
    centre, seen = np.median(points, axis=0), extents(points, up)
    steepness = (centre @ up) ** 2 / (centre @ centre)
    return float(TOP_FOR_SIDE * steepness * min(seen["width"] / max(seen["height"], 1e-9), FLAT))


def bodies(
    clouds: list[np.ndarray], up: np.ndarray, errors: Errors, rng: np.random.Generator
) -> list[Body]:
    def noise(spread: float | np.ndarray, *shape: int) -> np.ndarray:
        values = spread * rng.standard_normal((DRAWS + 1, *shape))
        values[0] = 0
        return values

    zoom, (pitch, roll) = np.exp(noise(errors.focal)), pitch_and_roll(up)
    pitch = np.arctan(np.tan(pitch) / zoom) + noise(errors.tilt)
    ups = up_from(pitch, roll + noise(errors.tilt / 2))
    stretch = np.column_stack([np.ones_like(zoom), np.ones_like(zoom), zoom])
    stretch /= zoom[:, None] if errors.sensed else 1
    scene_depth, scene_relief = (
        np.median([np.median(c[:, 2]) for c in clouds]),
        noise(errors.relief / 2),
    )

    def body(cloud: np.ndarray) -> Body:
        sample = cloud[rng.permutation(len(cloud))[:POINTS_PER_DRAW]]
        z, plane = sample[:, 2], sample[:, :2] / sample[:, 2:]
        middle, span, own_depth = plane.mean(axis=0), np.ptp(plane, axis=0) + 1e-6, np.median(z)
        growth = noise(np.hypot(errors.edge / span, errors.outline), 1, 2)
        rays = plane + growth * (plane - middle) + noise(errors.outline * span / 2, 1, 2)
        shift = noise(np.hypot(errors.depth, errors.far * own_depth))
        shift += scene_relief * np.log(own_depth / scene_depth)
        slant = noise(errors.relief / 2, 2) @ (plane - middle).T
        z = z * np.exp(shift[:, None] + noise(errors.relief, 1) * np.log(z / own_depth) + slant)
        points = np.dstack([rays * z[..., None], z]) * stretch[:, None]
        bounds = _bounds(points, ups)
        low, high = bounds - bounds[:, :1] + _bounds(cloud, up)[:, None]
        centre = (low[:, :3] + high[:, :3]) / 2
        doubt = height_doubt(cloud, up) if errors.relief and not errors.sensed else 0.0
        top = low[:, 3] + (high[:, 3] - low[:, 3]) * np.exp(noise(doubt))
        return Body(centre, high[:, 0] - low[:, 0], low[:, 3], top, ups, points)

    return [body(cloud) for cloud in clouds]


def between(measure: str, a: Body, b: Body) -> np.ndarray:
    """A minus B for a compared measure; otherwise a length that is the same either way round."""
    if measure in COMPARED:
        return np.asarray(a[measure] - b[measure])
    offset = a.centre - b.centre
    rise = (offset * a.up).sum(axis=1)
    match measure:
        case "distance":
            return np.asarray(np.linalg.norm(offset, axis=1))
        case "vertical_distance":
            return np.asarray(np.abs(rise))
        case "horizontal_distance":
            return np.asarray(np.linalg.norm(offset - rise[:, None] * a.up, axis=1))
        case "gap":
            gaps, partners = KDTree(a.points[0]).query(b.points[0])
            own = gaps.argmin()
            return np.asarray(np.linalg.norm(a.points[:, partners[own]] - b.points[:, own], axis=1))
    raise KeyError(measure)


def readings(measure: str, a: Body, b: Body) -> list[np.ndarray]:
    """The ways in which a person might read a comparison. It is plain only if all agree."""
    if measure in ("height", "width", "size", "range"):
        own = [np.log(np.maximum(a[measure], 1e-9) / np.maximum(b[measure], 1e-9))]
    else:
        own = [a[measure] - b[measure]]
    way = 1 if own[0][0] > 0 else -1
    match measure:
        case "lateral":  # also as placed in the picture, and not one within the other
            bearing = a.centre[:, 0] / a.centre[:, 2] - b.centre[:, 0] / b.centre[:, 2]
            joint_width = a.width / a.centre[:, 2] + b.width / b.centre[:, 2]
            return [*own, bearing - way * VISIBLY_APART * joint_width]
        case "range":  # also straight ahead, along the ground
            return [*own, ((a.centre - b.centre) * level_axes(a.up)[1]).sum(axis=1) / a["range"]]
        case "level":  # also clear of the other's middle: a lamp on a stool is not above a wardrobe
            high, low = (a, b)[::way]
            return [*own, way * (high.bottom - (low.top + low.bottom) / 2)]
    return [*own, own[0] - way * VISIBLY_LARGER]


def spread_of(values: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean((values[1:] - values[0]) ** 2))), 1e-9)
