"""The segmenter's readings of a prompt, and the one that fits a box."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vlm_data_assets.geometry.clouds import sides_at_frame
from vlm_data_assets.geometry.masks import box_iou, box_of
from vlm_data_assets.models.roles import EncodedPhoto, Masks

MIN_QUALITY = 0.7
MIN_STABILITY = 0.75
AREA_RANGE = 0.002, 0.3
MIN_SOLIDITY = 0.68
PART_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Outline:
    raw_logits: np.ndarray
    quality: float

    @cached_property
    def logits(self) -> np.ndarray:
        """Without islands that are small beside the largest, since one speck stretches a box."""
        inside = (self.raw_logits > 0).view(np.uint8)
        count, islands, stats, _ = cv2.connectedComponentsWithStats(inside)
        if count <= 2:
            return self.raw_logits
        areas = stats[:, cv2.CC_STAT_AREA]
        specks = areas < 0.1 * areas[1:].max()
        specks[0] = False
        return np.where(specks[islands.astype(np.intp)], -4, self.raw_logits)

    @cached_property
    def mask(self) -> np.ndarray:
        return self.logits > 0

    @cached_property
    def area(self) -> float:
        return np.count_nonzero(self.mask) / self.mask.size

    @cached_property
    def is_crisp(self) -> bool:
        if self.quality < MIN_QUALITY:
            return False
        sure, possible = (np.count_nonzero(self.logits > level) for level in (1, -1))
        return bool(sure >= MIN_STABILITY * possible > 0)

    @cached_property
    def promise(self) -> float:
        """How like a whole thing it is. 0 for a wall or a floor, which wrap around things."""
        if not (self.is_crisp and AREA_RANGE[0] < self.area < AREA_RANGE[1]):
            return 0.0
        hull = cv2.convexHull(cv2.findNonZero(self.mask.view(np.uint8)))
        covered = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
        solidity = self.area * self.mask.size / covered
        cut = len(sides_at_frame(box_of(self.mask)))
        if solidity < MIN_SOLIDITY or cut > 2:
            return 0.0
        return float(self.quality * solidity * 0.75**cut * min(self.area, 0.03) ** 0.3)

    def lies_in(self, other: Outline) -> bool:
        shared = np.count_nonzero(self.mask & other.mask) / self.mask.size
        return bool(shared > PART_SHARE * self.area)


def readings_of(masks: Masks) -> list[list[Outline]]:
    return [
        [Outline(one, float(own)) for one, own in zip(logits, quality, strict=True)]
        for logits, quality in zip(masks.logits, masks.quality, strict=True)
    ]


def outline_boxes(photo: EncodedPhoto, boxes: np.ndarray) -> list[Outline]:
    """For each box, the reading that fills it best: the bed, and not its mattress."""

    def merit(outline: Outline, box: np.ndarray) -> float:
        return box_iou(box_of(outline.mask), box) + outline.quality / 2 if outline.area else 0.0

    readings = readings_of(photo.in_boxes(boxes)) if len(boxes) else []
    return [
        max(own, key=lambda outline: merit(outline, box))
        for own, box in zip(readings, boxes, strict=True)
    ]
