"""OWL-ViT: a box for each patch of a photo, scored against any phrase."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.phrases import remembering, unit
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.roles import Proposals, corners_of
from vlm_data_assets.models.runtime import Graph, Runtime

TEXT_TOKENS = 16
TEMPLATES = ("{}", "a photo of a {}", "a photo of the {}.")


class OwlVit:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._checkpoint = checkpoint
        self._side = side
        self._patches = runtime.network(Graph(checkpoint, "owlvit.patches", (side,)))
        self._heads = runtime.network(Graph(checkpoint, "owlvit.heads", (side,), exact=True))
        self._text = runtime.network(Graph(checkpoint, "owlvit.text"))
        self._phrases = remembering(self._read, checkpoint, runtime.precision)

    def propose(self, photos: Sequence[np.ndarray], phrases: Sequence[str]) -> list[Proposals]:
        texts = self._phrases([one.format(phrase) for one in TEMPLATES for phrase in phrases])
        texts = unit(texts.reshape(len(TEMPLATES), len(phrases), -1).mean(axis=0))
        hidden = self._patches(stretched(photos, self._side, self._side))
        vectors, shifts, scales, boxes = self._heads(*hidden)
        scores = 1 / (1 + np.exp(-(unit(vectors) @ texts.T + shifts) * scales))
        return [
            Proposals(np.array(corners_of(own)), score)
            for own, score in zip(boxes, scores, strict=True)
        ]

    def _read(self, texts: Sequence[str]) -> np.ndarray:
        shape = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
        return unit(self._text(np.array(self._tokenizer(list(texts), **shape)["input_ids"]))[0])

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer  # Slow to import, and needed once for a vocabulary.

        return self._checkpoint.pretrained(AutoTokenizer)
