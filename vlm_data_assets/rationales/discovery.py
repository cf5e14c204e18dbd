"""Outlines the things in a photo with no box to start from."""

import cv2
import numpy as np

from vlm_data_assets.geometry.camera import cell_centres
from vlm_data_assets.models.roles import EncodedPhoto
from vlm_data_assets.spatial.outlines import Outline, readings_of

ROUNDS, POINTS_PER_ROUND = 9, 4
MIN_CLEARANCE = 0.018  # Shares of the photo's side: a smaller gap holds no object worth a prompt.


def _open_places(covered: np.ndarray) -> np.ndarray:
    """The centres of the largest uncovered patches, which it marks as covered."""
    places = []
    for _ in range(POINTS_PER_ROUND):
        clearance = cv2.distanceTransform(np.pad(1 - covered, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        row, column = np.unravel_index(clearance.argmax(), clearance.shape)
        if clearance[row, column] < MIN_CLEARANCE * len(covered):
            break
        places.append((row, column))
        radius = min(clearance[row, column], 0.04 * len(covered))
        cv2.circle(covered, (int(column), int(row)), round(radius), (1,), -1)
    return np.array(places).reshape(-1, 2)


def _discover(photo: EncodedPhoto) -> list[Outline]:
    """Prompts where no mask has reached yet, so that a wall costs one prompt and not twenty."""
    covered = np.zeros(photo.mask_shape, np.uint8)
    found = []
    for _ in range(ROUNDS):
        if not len(places := _open_places(covered)):
            break
        for readings in readings_of(photo.at_points(cell_centres(places, covered.shape))):
            crisp = [outline for outline in readings if outline.is_crisp and outline.area < 0.6]
            found += crisp
            if crisp:
                things = [outline for outline in crisp if outline.promise]
                widest = max(things, key=lambda outline: outline.area, default=None)
                covered |= (widest or max(crisp, key=lambda outline: outline.quality)).mask
    return found


def wholes(photo: EncodedPhoto) -> list[Outline]:
    """The things that are no part of a larger one, the most promising first."""
    kept: list[Outline] = []
    for outline in sorted(_discover(photo), key=lambda outline: -outline.area * outline.quality**2):
        if outline.promise and not any(outline.lies_in(other) for other in kept):
            kept.append(outline)
    return sorted(kept, key=lambda outline: -outline.promise)
