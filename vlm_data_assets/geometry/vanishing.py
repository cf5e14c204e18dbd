"""Refines gravity and the focal length from straight edges, which in built scenes meet squarely."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares

from vlm_data_assets.geometry.camera import level_axes, pitch_and_roll, up_from

DETECTION_SIDE = 640
MAX_EDGES = 150
MIN_LENGTH = 18  # pixels at DETECTION_SIDE
END_ERROR = 0.8  # the same pixels
BEND = np.radians(0.6)  # what a lens and a carpenter add
INLIER = 2.5  # standard deviations
MIN_EDGES_PER_AXIS = 6
MIN_SQUARE_SHARE = 0.55
# Edges of one object err together, so the fit is less sure than its residuals say.
OVERCONFIDENCE = 2.5


@dataclass(frozen=True)
class Orientation:
    up: np.ndarray
    tilt_spread: float  # radians
    zoom: float  # the focal length, over the one that the rays were made with
    zoom_spread: float  # a share


def find_edges(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longest straight edges, (n, 2 ends, 2) in shares, and each one's error in radians."""
    shrink = DETECTION_SIDE / max(pixels.shape[:2])
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float) + 0.5
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    shares = ends / grey.shape[::-1]
    on_border = (np.abs(shares - 0.5) > 0.48).all(axis=1).any(axis=1)
    longest = [i for i in np.argsort(-lengths) if lengths[i] >= MIN_LENGTH and not on_border[i]]
    return shares[longest[:MAX_EDGES]], np.hypot(END_ERROR / lengths[longest[:MAX_EDGES]], BEND)


class _Fit:
    """A pose is (pitch, roll, yaw, log zoom); its three axes are up and two level directions."""

    def __init__(self, ends: np.ndarray, errors: np.ndarray, prior: Orientation) -> None:
        along = ends[:, 1] - ends[:, 0]
        self.along = along / np.linalg.norm(along, axis=1, keepdims=True)
        self.middles, self.errors, self.prior = ends.mean(axis=1), errors, prior
        self.pitch, self.roll = pitch_and_roll(prior.up)

    def misses(self, poses: np.ndarray, axes: int = 3) -> np.ndarray:
        """(poses, axes, edges): how far each edge points from each vanishing point."""
        pitch, roll, yaw, zoom = poses.T
        up = up_from(pitch, roll)
        right, forward = level_axes(up)
        cos, sin = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
        points = np.stack([up, cos * right + sin * forward, cos * forward - sin * right], 1)[
            :, :axes
        ]
        depth = (points[..., 2] / np.exp(zoom)[:, None])[..., None]
        x = points[..., :1] - depth * self.middles[:, 0]
        y = points[..., 1:2] - depth * self.middles[:, 1]
        sines = (x * self.along[:, 1] - y * self.along[:, 0]) / np.sqrt(x * x + y * y + 1e-12)
        return np.asarray(sines / self.errors)

    def surprise(self, poses: np.ndarray) -> np.ndarray:
        """(poses, 3): the distance from the prior. A plane fixes the horizon, whatever the zoom."""
        pitch, roll, _, zoom = poses.T
        horizon = np.arctan(np.tan(pitch) * np.exp(zoom))
        tilt, spread = self.prior.tilt_spread, self.prior.zoom_spread
        gaps = [(horizon - self.pitch) / tilt, (roll - self.roll) / tilt, zoom / spread]
        return OVERCONFIDENCE * np.column_stack(gaps)

    def cost(self, poses: np.ndarray, axes: int, cap: float) -> np.ndarray:
        nearest = np.minimum(np.abs(self.misses(poses, axes)).min(axis=1) / cap, 1) * INLIER
        return np.asarray((nearest**2).sum(axis=1) + (self.surprise(poses) ** 2).sum(axis=1))

    def polish(self, pose: np.ndarray, axes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best pose nearby, its spreads, and the count of edges along each axis."""
        for cap in (2 * INLIER, INLIER, INLIER):
            misses = np.abs(self.misses(pose[None], axes)[0])
            edges = np.flatnonzero(misses.min(axis=0) < cap)
            pairs = misses.argmin(axis=0)[edges], edges

            def residuals(at: np.ndarray, pairs: tuple = pairs) -> np.ndarray:
                own = self.misses(at[None], axes)[0][pairs]
                return np.concatenate([own, self.surprise(at[None])[0], [1e-3 * at[2]]])

            found = least_squares(residuals, pose, method="lm", max_nfev=20)
            pose = found.x
        spreads = OVERCONFIDENCE * np.sqrt(np.diag(np.linalg.pinv(found.jac.T @ found.jac)))
        return pose, spreads, np.bincount(pairs[0], minlength=axes)


def _poses(*values: np.ndarray | float) -> np.ndarray:
    return np.stack(np.meshgrid(*values), axis=-1).reshape(-1, 4)


def refine(ends: np.ndarray, errors: np.ndarray, prior: Orientation) -> Orientation:
    """`ends` are (n, 2, 2) on the plane z = 1. Where edges show nothing, the prior stands."""
    if len(ends) < MIN_EDGES_PER_AXIS:
        return prior
    fit = _Fit(ends, errors, prior)
    steps = prior.tilt_spread * np.linspace(-2.5, 2.5, 13)
    upright = _poses(fit.pitch + steps, fit.roll + steps, 0, 0)
    start = upright[fit.cost(upright, 1, 1.5 * INLIER).argmin()]
    yaws, zooms = np.radians(np.arange(0, 90, 3)), prior.zoom_spread * np.linspace(-2, 2, 7)
    square = _poses(start[0] + steps[4:9:2], start[1], yaws, zooms)
    square[:, 0] = np.arctan(np.tan(square[:, 0]) / np.exp(square[:, 3]))
    pose, spreads, counts = fit.polish(square[fit.cost(square, 3, 2 * INLIER).argmin()], 3)
    if counts.min() < MIN_EDGES_PER_AXIS or counts.sum() < MIN_SQUARE_SHARE * len(ends):
        pose, spreads, counts = fit.polish(start, 1)
        if counts[0] < MIN_EDGES_PER_AXIS:
            return prior
        pose[0], pose[3], spreads[3] = np.arctan(np.tan(pose[0]) * np.exp(pose[3])), 0, np.inf
    tilt_spread, zoom_spread = (
        min(spreads[:2].max(), prior.tilt_spread),
        min(spreads[3], prior.zoom_spread),
    )
    return Orientation(up_from(*pose[:2]), tilt_spread, float(np.exp(pose[3])), zoom_spread)
