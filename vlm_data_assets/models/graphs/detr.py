from torch import Tensor
from transformers import DetrForObjectDetection

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.graphs import IMAGENET, Forward, normalized, pretrained


def queries(checkpoint: Checkpoint) -> Forward:
    model = pretrained(checkpoint, DetrForObjectDetection)

    def forward(pixels: Tensor) -> list[Tensor]:
        return [model.model(normalized(pixels, *IMAGENET)).last_hidden_state]

    return Forward(model, forward)


def heads(checkpoint: Checkpoint) -> Forward:
    model = pretrained(checkpoint, DetrForObjectDetection)

    def forward(hidden: Tensor) -> list[Tensor]:
        shares = model.class_labels_classifier(hidden).softmax(-1)
        return [shares, model.bbox_predictor(hidden).sigmoid()]

    return Forward(model, forward)
