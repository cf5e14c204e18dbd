"""Finds things that the detector has no name for, by prompting where no mask has reached yet."""

from dataclasses import dataclass

import cv2
import numpy as np

from vlm_data_assets.geometry.camera import cell_centres
from vlm_data_assets.geometry.clouds import sides_at_frame
from vlm_data_assets.geometry.masks import box_of
from vlm_data_assets.models.roles import EncodedPhoto

ROUNDS, POINTS_PER_ROUND = 8, 4
MIN_CLEARANCE = 0.018  # Shares of the photo's side: a smaller gap holds no object worth a prompt.
MIN_QUALITY = 0.75
MIN_STABILITY = 0.75
AREA_RANGE = 0.0015, 0.3
MIN_SOLIDITY = 0.4
PART_SHARE = 0.6


@dataclass(frozen=True)
class Outline:
    logits: np.ndarray
    quality: float

    @property
    def mask(self) -> np.ndarray:
        return self.logits > 0

    @property
    def is_crisp(self) -> bool:
        stability = (self.logits > 1).sum() / max((self.logits > -1).sum(), 1)
        return bool(self.quality >= MIN_QUALITY and stability >= MIN_STABILITY)

    @property
    def is_thing(self) -> bool:
        """Compact and well outlined, unlike a wall, a floor or the sky."""
        mask = self.mask
        if not (AREA_RANGE[0] < mask.mean() < AREA_RANGE[1] and self.is_crisp):
            return False
        box = box_of(mask)
        solidity = mask.mean() / ((box[2] - box[0]) * (box[3] - box[1]))
        return bool(solidity >= MIN_SOLIDITY and len(sides_at_frame(box)) < 3)

    def lies_in(self, other: "Outline") -> bool:
        return bool((self.mask & other.mask).sum() > PART_SHARE * self.mask.sum())


def without_specks(logits: np.ndarray) -> np.ndarray:
    """Removes islands that are small beside the largest, since one speck stretches a box."""
    count, islands, stats, _ = cv2.connectedComponentsWithStats((logits > 0).astype(np.uint8))
    if count <= 2:
        return logits
    areas = stats[:, cv2.CC_STAT_AREA]
    specks = areas < 0.1 * areas[1:].max()
    specks[0] = False
    return np.where(specks[islands], -4, logits)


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


def discover(photo: EncodedPhoto, known: list[Outline], shape: tuple[int, ...]) -> list[Outline]:
    covered = np.zeros(shape, np.uint8)
    for outline in known:
        covered |= outline.mask
    found = []
    for _ in range(ROUNDS):
        if not len(places := _open_places(covered)):
            break
        masks = photo.at_points(cell_centres(*places.T, shape))
        for logits, quality in zip(masks.logits, masks.quality, strict=True):
            outline = Outline(without_specks(logits), float(quality))
            if outline.is_crisp and outline.mask.mean() < 0.6:
                covered |= outline.mask
            if outline.is_thing:
                found.append(outline)
    return found


def wholes(candidates: list[Outline], known: list[Outline]) -> list[Outline]:
    """Those that are no part of a known thing or of a larger candidate, largest first."""
    kept: list[Outline] = []
    for outline in sorted(candidates, key=lambda outline: -int(outline.mask.sum())):
        if not any(outline.lies_in(other) for other in (*known, *kept)):
            kept.append(outline)
    return kept
