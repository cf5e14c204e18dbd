"""Boxes (x0, y0, x1, y1), and masks as COCO run lengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as rle

Box = Sequence[float] | np.ndarray


def area_of(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def shared_area(a: Box, b: Box) -> float:
    return area_of([max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])])


def box_iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared / max(area_of(a) + area_of(b) - shared, 1e-12)


def window_of(mask: np.ndarray) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def box_of(mask: np.ndarray) -> np.ndarray:
    """The box around a mask that is not empty, as shares of its sides."""
    rows, columns = window_of(mask)
    corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
    return np.asarray(corners / (mask.shape[::-1] * 2))


def encode(mask: np.ndarray, shape: tuple[int, int] | None = None) -> str:
    """The counts string of `mask` stretched to `shape`, without ever holding that many pixels."""
    height, width = shape or mask.shape
    source_columns = ((np.arange(width) + 0.5) * mask.shape[1] / width).astype(int)
    changes = np.diff(mask.T, axis=1, prepend=False, append=False)
    used = np.flatnonzero(changes[source_columns].any(axis=1))
    columns, rows = np.nonzero(changes[source_columns[used]])
    ends = used[columns] * height + np.ceil(rows * height / mask.shape[0] - 0.5).astype(int)
    # A run that ends where the next begins is one run.
    places, times = np.unique(ends[ends < height * width], return_counts=True)
    counts = np.diff(places[times % 2 == 1], prepend=0, append=height * width)
    packed = rle.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
    return str(packed["counts"].decode())


def decode(counts: str, shape: tuple[int, int]) -> np.ndarray:
    return np.asarray(rle.decode({"size": list(shape), "counts": counts}).view(bool))


def shared_share(a: str, b: str, shape: tuple[int, int]) -> float:
    """How much of the smaller of two encoded masks lies in the other."""
    pair = [{"size": list(shape), "counts": counts} for counts in (a, b)]
    return float(rle.area(rle.merge(pair, intersect=True)) / max(rle.area(pair).min(), 1))


def from_coco(segmentation: Any, shape: tuple[int, int]) -> str:
    """The counts string of COCO polygons or run lengths."""
    if isinstance(segmentation, list):
        return str(rle.merge(rle.frPyObjects(segmentation, *shape))["counts"].decode())
    if isinstance(segmentation["counts"], list):
        return str(rle.frPyObjects(segmentation, *shape)["counts"].decode())
    return str(segmentation["counts"])
