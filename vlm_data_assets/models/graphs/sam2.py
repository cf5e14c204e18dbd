import torch
from torch import Tensor
from transformers import Sam2Model

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.graphs import IMAGENET, Forward, normalized, pretrained

PATCH = 16


def image(checkpoint: Checkpoint, side: int) -> Forward:
    model = pretrained(checkpoint, Sam2Model)
    trunk = model.vision_encoder.backbone
    # OpenVINO's fused attention gets the first, one-headed block wrong.
    trunk.config._attn_implementation = "eager"
    positions = trunk._get_pos_embed((side // 4, side // 4)).detach().contiguous()

    def forward(pixels: Tensor) -> list[Tensor]:
        hidden, stages = trunk.patch_embed(normalized(pixels, *IMAGENET)) + module.positions, []
        for index, block in enumerate(trunk.blocks):
            hidden = block(hidden)
            if index in trunk.stage_ends:
                stages.append(hidden)
        coarse, middle, fine = model.vision_encoder.neck(stages)[0][-3:]
        unprompted = model.no_memory_embedding + model.prompt_encoder.no_mask_embed.weight
        decoder = model.mask_decoder
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + unprompted.view(-1, 1, 1)]

    module = Forward(model, forward)
    module.register_buffer("positions", positions)
    return module


def prompts(checkpoint: Checkpoint) -> Forward:
    """Points as shares of the photo's sides, each with its kind: 1 inside, 2 and 3 box corners."""
    encoder = pretrained(checkpoint, Sam2Model).prompt_encoder

    def forward(points: Tensor, kinds: Tensor) -> list[Tensor]:
        placed = encoder.shared_embedding(points[:, None]) + encoder.point_embed(kinds[:, None])
        padding = encoder.not_a_point_embed.weight.expand(len(points), 1, 1, -1)
        return [torch.cat([placed, padding], 2)]

    return Forward(encoder, forward)


def masks(checkpoint: Checkpoint, side: int) -> Forward:
    model = pretrained(checkpoint, Sam2Model)
    model.prompt_encoder.image_embedding_size = (side // PATCH, side // PATCH)
    positions = model.get_image_wide_positional_embeddings().detach().contiguous()

    def forward(fine: Tensor, middle: Tensor, coarse: Tensor, prompt: Tensor) -> list[Tensor]:
        logits, quality, *_ = model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=module.positions.expand(len(coarse), -1, -1, -1),
            sparse_prompt_embeddings=prompt,
            dense_prompt_embeddings=0,
            multimask_output=True,
            high_resolution_features=[fine, middle],
        )
        return [logits[:, 0], quality[:, 0]]

    module = Forward(model.mask_decoder, forward)
    module.register_buffer("positions", positions)
    return module
