"""Any transformers image-text model, such as SmolVLM or Qwen3-VL, as a captioner."""

import threading

import numpy as np
import torch
from PIL import Image

from vlm_data_assets.models.chat_model import load_model
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.runtime import Runtime

MAX_NEW_TOKENS = 12
OPENING = "The image shows a"


class ImageText:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int | None) -> None:
        dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
        self._processor, model = load_model(checkpoint, dtype)
        self._model = model.to(runtime.device)
        self._generating = threading.Lock()  # Qwen keeps its positions on the model.

    @torch.inference_mode()
    def describe(self, crop: np.ndarray, label: str, words: int) -> str:
        request = f"Describe the {label}. Use at most {words} words."
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": request}]}]
        prompt = self._processor.apply_chat_template(chat, add_generation_prompt=True)
        # Begun for it, since a small model otherwise answers with a brand or a sentence.
        prompt += OPENING if prompt[-1].isspace() else f" {OPENING}"
        inputs = self._processor(text=prompt, images=[Image.fromarray(crop)], return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        with self._generating:
            tokens = self._model.generate(**inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
        reply = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(reply, skip_special_tokens=True)).strip()
