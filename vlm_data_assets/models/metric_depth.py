"""Depth models that transformers runs whole: the metric Depth Anything models, and Depth Pro."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForDepthEstimation

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.roles import Depth
from vlm_data_assets.models.runtime import Runtime


class MetricDepth:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        config = checkpoint.config()
        if config["model_type"] != "depth_pro" and config.get("depth_estimation_type") != "metric":
            raise RunError(f"{checkpoint.name} gives relative depth, and lengths need metres.")
        self._processor = checkpoint.pretrained(AutoImageProcessor)
        self._model = checkpoint.pretrained(AutoModelForDepthEstimation).to(runtime.device)
        self._rows = side

    def estimate(self, photos: Sequence[np.ndarray], outdoors: Sequence[bool]) -> list[Depth]:
        return [self._estimate(photo) for photo in photos]

    @torch.inference_mode()
    def _estimate(self, photo: np.ndarray) -> Depth:
        inputs = self._processor(photo, return_tensors="pt")
        output = self._model(**inputs.to(self._model.device, self._model.dtype))
        size = self._rows, round(self._rows * photo.shape[1] / photo.shape[0])
        (found,) = self._processor.post_process_depth_estimation(output, target_sizes=[size])
        metres = found["predicted_depth"].float().cpu().numpy()
        if found.get("focal_length") is None:
            return Depth(metres)
        return Depth(metres, float(found["focal_length"]) / self._rows, focal_is_estimate=True)
