"""The patches that an image-text model's vision encoder makes of a photo."""

import math
from typing import Any

import numpy as np
import torch
from PIL import Image

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.chat_model import load_model
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.runtime import devices_for, open_runtime
from vlm_data_assets.settings import Settings

SIDE = 448  # Photos are stretched to a square, so that no processor crops or pads them.


class VisionFeatures:
    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        device, *_ = devices_for(settings)
        runtime = open_runtime(device, settings.compute.precision, settings.compute.runtime)
        self._dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
        try:
            processor, model = load_model(checkpoint, self._dtype)
        except Exception as error:
            raise RunError(f"Model {checkpoint.name} will not load: {error}") from error
        self._prepare = processor.image_processor
        self._encoder = model.get_encoder(modality="image").to(device).eval()

    @torch.inference_mode()
    def __call__(self, photo: np.ndarray) -> np.ndarray:
        """(rows, columns, features), or (patches, features) where they lie in no plain grid."""
        square = Image.fromarray(photo).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        inputs: Any = self._prepare(images=[square], return_tensors="pt").to(self._encoder.device)
        pixels = inputs["pixel_values"].to(self._dtype)
        if "image_grid_thw" in inputs:  # Qwen orders its patches by window.
            patches = self._encoder(pixels, grid_thw=inputs["image_grid_thw"]).last_hidden_state
            return np.asarray(patches.float().cpu().numpy())
        # Where a processor adds tiles, the first is the whole photo.
        (patches,) = self._encoder(pixels.reshape(-1, *pixels.shape[-3:])[:1]).last_hidden_state
        side = math.isqrt(len(patches))  # A class token, if there is one, comes first.
        return np.asarray(patches[-(side**2) :].reshape(side, side, -1).float().cpu().numpy())
