"""ZoeDepth with its indoor and outdoor heads."""

from collections.abc import Sequence

import numpy as np

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.roles import Depth
from vlm_data_assets.models.runtime import Graph, Runtime

# Each head saw one camera, and reads every photo as if that camera took it.
TRAINING_FOCAL = {"nyu": 519 / 480, "kitti": 721 / 375}


class ZoeDepth:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._side = side
        self._features = runtime.network(Graph(checkpoint, "zoedepth.features"))
        self._heads = {
            name: runtime.network(Graph(checkpoint, "zoedepth.metres", (name,), exact=True))
            for name in TRAINING_FOCAL
        }

    def estimate(self, photos: Sequence[np.ndarray], outdoors: Sequence[bool]) -> list[Depth]:
        _, *features = self._features(stretched(photos, self._side, self._side))
        depths = []
        for index, outside in enumerate(outdoors):
            head = "kitti" if outside else "nyu"
            (metres,) = self._heads[head](*(level[[index]] for level in features))
            depths.append(Depth(metres[0], TRAINING_FOCAL[head]))
        return depths
