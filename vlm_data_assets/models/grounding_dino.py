"""Grounding DINO and its relatives: detectors that are told what to look for."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.roles import Detection, corners_of
from vlm_data_assets.models.runtime import Runtime

LABELS_PER_PROMPT = 50  # The text encoder reads 256 tokens.
KEPT_PER_PROMPT = 100
# Its scores centre on about 0.3 where DETR's centre on 0.5, and the product reads one scale.
EVEN_ODDS_LOGIT = -0.85
LOGIT_STRETCH = 3.0


class GroundingDino:
    open_vocabulary = True

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, side: int) -> None:
        self._processor = checkpoint.pretrained(AutoProcessor)
        self._model = checkpoint.pretrained(AutoModelForZeroShotObjectDetection).to(runtime.device)
        self._size = {"shortest_edge": side, "longest_edge": side * 5 // 3}

    def known_labels(self, wanted: Sequence[str]) -> set[str]:
        return set(wanted)

    def detect(self, photos: Sequence[np.ndarray], wanted: Sequence[str]) -> list[list[Detection]]:
        prompts = list(batched(wanted, LABELS_PER_PROMPT))
        return [[d for labels in prompts for d in self._find(photo, labels)] for photo in photos]

    @torch.inference_mode()
    def _find(self, photo: np.ndarray, labels: Sequence[str]) -> list[Detection]:
        # Labels are tokenized one by one, so that each score is read from its own tokens.
        tokenizer = self._processor.tokenizer
        tokens, spans = [tokenizer.cls_token_id], []
        for label in labels:
            own = tokenizer.encode(label, add_special_tokens=False)
            spans.append(slice(len(tokens), len(tokens) + len(own)))
            tokens += [*own, tokenizer.convert_tokens_to_ids(".")]
        inputs = self._processor.image_processor(photo, size=self._size, return_tensors="pt")
        inputs["input_ids"] = torch.tensor([[*tokens, tokenizer.sep_token_id]])
        found = self._model(**inputs.to(self._model.device))
        logits = torch.stack([found.logits[0, :, span].mean(-1) for span in spans], -1)
        best, which = logits.max(-1)
        scores = (LOGIT_STRETCH * (best - EVEN_ODDS_LOGIT)).sigmoid().cpu().numpy()
        boxes = corners_of(found.pred_boxes[0].cpu().numpy())
        return [
            Detection(labels[int(which[i])], float(scores[i]), boxes[i])
            for i in np.argsort(-scores)[:KEPT_PER_PROMPT]
        ]
