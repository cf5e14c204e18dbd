"""Finds the level surfaces of a scene: the floor, the road, a table top."""

from dataclasses import dataclass

import numpy as np

from vlm_data_assets.geometry.camera import pitch_and_roll

DRAWS = 1000
MAX_POINTS = 2000
THICKNESS = 0.02  # A share of depth: the paper's 5 cm at 2.5 m, and right for a table or a street.
MIN_SHARE = 0.04
MIN_ALIGNMENT = np.cos(np.radians(25))
# Beyond these a floor cannot be told from a wall.
PITCH_RANGE = np.radians(-25), np.radians(62)
MAX_ROLL = np.radians(22)


@dataclass(frozen=True)
class Plane:
    up: np.ndarray
    level: float  # of its points along `up`; negative, as it lies below the camera
    share: float  # of the points
    centre: np.ndarray


def surface_normals(points: np.ndarray) -> np.ndarray:
    """For a (rows, columns, 3) grid, unit normals that face the camera."""
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    return np.asarray(normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12))


def _could_be_level(up: np.ndarray) -> np.ndarray:
    pitch, roll = pitch_and_roll(up)
    return np.asarray((pitch > PITCH_RANGE[0]) & (pitch < PITCH_RANGE[1]) & (abs(roll) < MAX_ROLL))


def _on_planes(
    points: np.ndarray, normals: np.ndarray, ups: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """(planes, points). A point must also face the plane's way, or a slice of wall would count."""
    near = np.abs(ups @ points.T - levels[:, None]) < THICKNESS * points[:, 2]
    return np.asarray(near & (ups @ normals.T > MIN_ALIGNMENT))


def support_plane(
    points: np.ndarray, normals: np.ndarray, rng: np.random.Generator
) -> Plane | None:
    """The largest plane that could be level, by RANSAC over (n, 3) points."""
    chosen = rng.permutation(len(points))[:MAX_POINTS]
    points, normals = points[chosen], normals[chosen]
    seeds = points[_could_be_level(normals)]
    if len(seeds) < max(3, MIN_SHARE * len(points)):
        return None
    a, b, c = seeds[rng.integers(len(seeds), size=(3, DRAWS))]
    ups = np.cross(b - a, c - a)
    ups /= np.linalg.norm(ups, axis=1, keepdims=True) + 1e-12
    ups *= -np.sign((ups * a).sum(axis=1, keepdims=True))
    inliers = _on_planes(points, normals, ups, (ups * a).sum(axis=1))
    own = points[inliers[(inliers.sum(axis=1) * _could_be_level(ups)).argmax()]]
    if len(own) < max(3, MIN_SHARE * len(points)):
        return None
    # Inverse depth is linear over a plane, and its errors are even from near to far.
    fit = np.linalg.lstsq(own / own[:, 2:], 1 / own[:, 2])[0]
    up, level = -fit / np.linalg.norm(fit), float(-1 / np.linalg.norm(fit))
    if not _could_be_level(up):
        return None
    return Plane(up, level, len(own) / len(points), np.median(own, axis=0))


def lowest_level(points: np.ndarray, normals: np.ndarray, up: np.ndarray) -> float | None:
    """The level of the lowest surface, if next to nothing is seen below it."""
    facing = points[normals @ up > MIN_ALIGNMENT]
    levels = np.sort(facing @ up)
    needed = max(3, int(MIN_SHARE * len(points)))
    if len(levels) <= needed:
        return None
    flat = np.flatnonzero(levels[needed:] - levels[:-needed] < -0.06 * levels[:-needed])
    if not len(flat):
        return None
    level = float(np.median(levels[np.abs(levels / levels[flat[0] + needed // 2] - 1) < 0.1]))
    below = points @ up < 1.25 * level - 2 * THICKNESS * points[:, 2]
    return level if below.mean() < MIN_SHARE else None
