"""SAM 2: masks from boxes and points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.roles import EncodedPhoto, Masks
from vlm_data_assets.models.runtime import Graph, Runtime

INSIDE, BOX_CORNERS = [1], [2, 3]


class Sam2:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._side = side
        self._image = runtime.network(Graph(checkpoint, "sam2.image", (side,)))
        self.prompts = runtime.network(Graph(checkpoint, "sam2.prompts", exact=True))
        self.masks = runtime.network(Graph(checkpoint, "sam2.masks", (side,)))

    def encode(self, photos: Sequence[np.ndarray]) -> list[EncodedPhoto]:
        levels = self._image(stretched(photos, self._side, self._side))
        return [_Encoded(self, [level[[i]] for level in levels]) for i in range(len(photos))]


@dataclass(frozen=True)
class _Encoded:
    model: Sam2
    features: list[np.ndarray]

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.features[0].shape[2:]

    def in_boxes(self, boxes: np.ndarray) -> Masks:
        return self._decode(boxes.reshape(-1, 2, 2), BOX_CORNERS)

    def at_points(self, points: np.ndarray) -> Masks:
        return self._decode(points.reshape(-1, 1, 2), INSIDE)

    def _decode(self, points: np.ndarray, kinds: list[int]) -> Masks:
        prompts = self.model.prompts(points.astype(np.float32), np.array([kinds]))
        return Masks(*self.model.masks(*self.features, *prompts))
