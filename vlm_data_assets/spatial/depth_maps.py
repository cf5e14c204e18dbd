"""depth_maps: the user's sensor depth where there is any, else a model's estimate."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from vlm_data_assets.models.roles import Depth, DepthEstimator
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.store.schemas import Row

SENSOR_SIDE = 640


def _row(depth: Depth, from_sensor: bool) -> Row:
    metres = np.nan_to_num(depth.metres, posinf=0).clip(0, 6e4).astype(np.float16)
    return {
        "rows": metres.shape[0],
        "columns": metres.shape[1],
        "metres": metres.tobytes(),
        "from_sensor": from_sensor,
        "model_focal": depth.focal,
        "focal_is_estimate": depth.focal_is_estimate,
    }


def metres_of(row: Row) -> np.ndarray:
    return np.frombuffer(row["metres"], np.float16).reshape(row["rows"], -1).astype(np.float32)


def sensor_row(photo: Photo) -> Row | None:
    if (metres := photo.given.sensor_depth(*photo.size)) is None:
        return None
    # Each cell keeps its nearest reading, as resampling would lose a lidar's sparse points.
    step = math.ceil(max(metres.shape) / SENSOR_SIDE)
    metres = np.where(metres > 0, metres, np.inf)
    for axis, length in enumerate(metres.shape):
        starts = np.linspace(0, length, length // step, endpoint=False).astype(int)
        metres = np.minimum.reduceat(metres, starts, axis)
    return _row(Depth(metres), from_sensor=True)


def map_depth(photos: Sequence[Photo], estimator: Callable[[], DepthEstimator]) -> None:
    for photo in photos:
        photo.rows = [row] if (row := sensor_row(photo)) else []
    if unsensed := [photo for photo in photos if not photo.rows]:
        outdoors = [photo.one("filtered_images")["setting"] == "outdoor" for photo in unsensed]
        depths = estimator().estimate([photo.pixels for photo in unsensed], outdoors)
        for photo, depth in zip(unsensed, depths, strict=True):
            photo.rows = [_row(depth, from_sensor=False)]
