from torch import Tensor
from torch.nn.functional import elu
from transformers import OwlViTForObjectDetection

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.graphs import Forward, normalized, pretrained

CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def patches(checkpoint: Checkpoint, side: int) -> Forward:
    model = pretrained(checkpoint, OwlViTForObjectDetection)
    tower = model.owlvit.vision_model

    def forward(pixels: Tensor) -> list[Tensor]:
        hidden = tower(normalized(pixels, *CLIP), interpolate_pos_encoding=True).last_hidden_state
        hidden = tower.post_layernorm(hidden)
        return [model.layer_norm(hidden[:, 1:] * hidden[:, :1])]

    return Forward(model, forward)


def heads(checkpoint: Checkpoint, side: int) -> Forward:
    model = pretrained(checkpoint, OwlViTForObjectDetection)
    head, cells = model.class_head, side // model.config.vision_config.patch_size

    def forward(hidden: Tensor) -> list[Tensor]:
        boxes = (model.box_head(hidden) + module.grid).sigmoid()
        scales = elu(head.logit_scale(hidden)) + 1
        return [head.dense0(hidden), head.logit_shift(hidden), scales, boxes]

    module = Forward(model, forward)
    module.register_buffer("grid", model.compute_box_bias(cells, cells))
    return module


def text(checkpoint: Checkpoint) -> Forward:
    model = pretrained(checkpoint, OwlViTForObjectDetection).owlvit

    def forward(tokens: Tensor) -> list[Tensor]:
        return [model.text_projection(model.text_model(input_ids=tokens).pooler_output)]

    return Forward(model, forward)
