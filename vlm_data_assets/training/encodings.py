"""Spares a frozen vision encoder the photos that it has seen.

DPO would encode a pair's photo four times, and every epoch would encode each photo again.
"""

import hashlib
from typing import Any

import torch
from cachetools import LRUCache
from transformers.modeling_outputs import BaseModelOutputWithPooling

FAMILIES = ("idefics3", "smolvlm")  # Their encoders take each photo apart from the others.
REMEMBERED_BYTES = 2**30


def remember_encodings(encoder: Any) -> None:
    forward, known = encoder.forward, LRUCache[bytes, Any](REMEMBERED_BYTES, lambda t: t.nbytes)

    def encode(pixels: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        key = hashlib.sha256(pixels.float().numpy().tobytes() + mask.numpy().tobytes()).digest()
        if key not in known:
            output = forward(pixel_values=pixels[None], patch_attention_mask=mask[None])
            known[key] = output.last_hidden_state
        return known[key]

    def remembering(pixel_values: Any, patch_attention_mask: Any, **_: Any) -> Any:
        states = torch.cat(list(map(encode, pixel_values, patch_attention_mask, strict=True)))
        return BaseModelOutputWithPooling(last_hidden_state=states)

    encoder.forward = remembering
