"""One object's points: lifted from its mask, cleaned, and checked for hidden sides."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from vlm_data_assets.geometry.camera import Camera, cell_centres, values_at
from vlm_data_assets.geometry.masks import window_of

POINTS = 1000
MIN_POINTS = 12
NEIGHBOURS, OUTLIER_RATIO = 50, 1.2
SIDES = {"left": (-1, 0), "top": (0, -1), "right": (1, 0), "bottom": (0, 1)}
FRAME_MARGIN = 0.012
# How much nearer than the object its surroundings must be to hide it.
NEARER_THING, NEARER_SUPPORT, NEARER_ANYTHING = 0.98, 0.95, 0.85
HIDDEN_SHARE = 0.5
DEEPEST = 1.0  # of its width: how far a point may lie before or behind an object's middle
RUNS_OUT = 0.02  # of the object's height


def main_cluster(points: np.ndarray) -> np.ndarray:
    """SpatialVLM's cleaning: outlier removal, voxels, DBSCAN. True for the points that it keeps."""
    from sklearn.cluster import DBSCAN

    size = max(3 * float(np.linalg.norm(points.std(axis=0))), 1e-6)
    crowding = KDTree(points).query(points, min(NEIGHBOURS, len(points)))[0].mean(axis=1)
    kept = crowding <= crowding.mean() + OUTLIER_RATIO * crowding.std()
    cells = np.floor(points[kept] / max(0.01, size / 20))
    _, first, voxel = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    clusters = DBSCAN(size / 3.6, min_samples=len(first) // 10 + 1).fit_predict(points[kept][first])
    if clusters.max() >= 0:
        kept[kept] = clusters[voxel] == np.bincount(clusters[clusters >= 0]).argmax()
    return np.asarray(kept)


def lift(mask: np.ndarray, depth: np.ndarray, camera: Camera, blur: float) -> np.ndarray | None:
    """(n, 3) points that cover `mask` evenly, or None where depth (0 = unread) is too sparse.

    Depth within `blur` mask pixels of the outline mixes the object with what is behind it. Such
    points, and outliers, take the depth of the nearest clean one, so the silhouette stays whole.
    """
    window = window_of(mask)
    own, corner = mask[window], (window[0].start, window[1].start)
    step = max(1, int(np.sqrt(own.sum() / POINTS)))
    rows, columns = np.nonzero(own[step // 2 :: step, step // 2 :: step])
    cells = np.column_stack([rows, columns]) * step + step // 2
    inset = cv2.distanceTransform(np.pad(own, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    inner = np.argwhere(inset >= min(blur, inset.max() / 2))
    if not depth.all():
        shares = cell_centres(inner + corner, mask.shape)
        # One pixel for each reading, as a lidar's few must not pass for many.
        first = np.unique(
            values_at(np.arange(depth.size).reshape(depth.shape), shares), return_index=True
        )[1]
        inner = inner[first[values_at(depth, shares[first]) > 0]]
    if min(len(inner), len(cells)) < MIN_POINTS:
        return None
    inner = inner[np.linspace(0, len(inner) - 1, min(len(inner), POINTS // 2)).astype(int)]
    shares = cell_centres(inner + corner, mask.shape)
    z = values_at(depth, shares)
    clean = main_cluster(camera.rays(shares) * z[:, None])
    nearest = KDTree(inner[clean]).query(cells)[1]
    rays = camera.rays(cell_centres(cells + corner, mask.shape))
    return np.asarray(rays * z[clean][nearest, None])


def unsmeared(points: np.ndarray) -> np.ndarray:
    """No deeper than it is wide, since a depth model draws a thing out toward what is behind."""
    depths = points[:, 2]
    middle = np.median(depths)
    reach = DEEPEST * np.ptp(points[:, 0] / depths) * middle
    return np.asarray(points * (depths.clip(middle - reach, middle + reach) / depths)[:, None])


def sides_at_frame(box: np.ndarray) -> set[str]:
    gaps = (box[0], box[1], 1 - box[2], 1 - box[3])
    return {side for side, gap in zip(SIDES, gaps, strict=True) if gap < FRAME_MARGIN}


def ends_at_frame(mask: np.ndarray) -> set[str]:
    """The top and bottom, if the outline is at its highest or lowest as it leaves the photo."""
    rows, _ = window_of(mask)
    width = max(1, round(FRAME_MARGIN * mask.shape[1]))
    at_frame = np.flatnonzero(mask[:, :width].any(axis=1) | mask[:, -width:].any(axis=1))
    if not len(at_frame):
        return set()
    gaps = {"top": at_frame[0] - rows.start, "bottom": rows.stop - 1 - at_frame[-1]}
    return {side for side, gap in gaps.items() if gap < RUNS_OUT * (rows.stop - rows.start)}


def sides_exceeded(box: np.ndarray, other: list[float]) -> set[str]:
    """The sides on which `other` reaches well beyond `box`."""
    beyond = (other - box) * (-1, -1, 1, 1) / np.tile(box[2:] - box[:2], 2)
    return {side for side, share in zip(SIDES, beyond, strict=True) if share > 0.1}


def hidden_sides(
    mask: np.ndarray, others: np.ndarray, alike: np.ndarray, depth: np.ndarray, blur: float
) -> set[str]:
    """The sides on which something nearer meets the object's outermost part.

    One of its own kind at its foot counts as nearer, since a depth model blurs the two into one.
    """
    window = window_of(mask)
    places = np.argwhere(mask[window])[:, ::-1] + (window[1].start, window[0].start)
    places = places[:: len(places) // 20_000 + 1]
    hidden = set()
    for side, step in SIDES.items():
        outward, across = places @ step, places @ step[::-1]
        band = np.flatnonzero(outward >= outward.max() - 0.12 * np.ptp(outward))
        band = band[np.argsort(-outward[band], kind="stable")]
        outline = places[band[np.unique(across[band], return_index=True)[1]]]
        reach = min(blur, np.ptp(outward) / 3) * np.array(step)
        inside, outside = ((outline + 0.5 + way * reach) / mask.shape[::-1] for way in (-1, 1))
        near, own = values_at(depth, outside), values_at(depth, inside)
        nearer = NEARER_SUPPORT if side == "bottom" else NEARER_THING
        covered = values_at(others, outside) & (near < nearer * own)
        # The ground below a thing is always nearer than the thing.
        covered |= values_at(alike, outside) if side == "bottom" else near < NEARER_ANYTHING * own
        if (read := (near > 0) & (own > 0)).any() and covered[read].mean() >= HIDDEN_SHARE:
            hidden.add(side)
    return hidden


def as_ply(points: np.ndarray, colours: np.ndarray) -> bytes:
    vertices = np.empty(len(points), [("place", "<f4", 3), ("colour", "u1", 3)])
    vertices["place"], vertices["colour"] = points, colours
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(points)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()
