from torch import Tensor
from torch.nn.functional import interpolate
from transformers import ZoeDepthForDepthEstimation

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.graphs import SYMMETRIC, Forward, normalized, pretrained


def features(checkpoint: Checkpoint) -> Forward:
    """Everything up to the choice between the indoor and the outdoor head."""
    model = pretrained(checkpoint, ZoeDepthForDepthEstimation)
    head, relative = model.metric_head, model.relative_head

    def forward(pixels: Tensor) -> list[Tensor]:
        maps = model.backbone(normalized(pixels, *SYMMETRIC)).feature_maps
        blocks, bottleneck = model.neck(maps, *(s // model.patch_size for s in pixels.shape[1:3]))
        detail = relative(blocks)[1][:, :, ::2, ::2]
        seed = head.conv2(bottleneck)
        domain = head.mlp_classifier(head.patch_transformer(seed)[:, 0])
        projected = [project(block) for project, block in zip(head.projectors, blocks, strict=True)]
        return [domain, seed, detail, *projected]

    return Forward(model, forward)


def metres(checkpoint: Checkpoint, domain: str) -> Forward:
    """One head, at half the input's size: the published model's last doubling adds no detail."""
    head = pretrained(checkpoint, ZoeDepthForDepthEstimation).metric_head

    def forward(seed: Tensor, detail: Tensor, *projected: Tensor) -> list[Tensor]:
        bins, previous = head.seed_bin_regressors[domain](seed)[1], head.seed_projector(seed)
        for attract, embedding in zip(head.attractors[domain], projected, strict=True):
            # Bin centres vary slowly, so they are placed on a grid no finer than the third level's.
            if embedding.shape[-1] > projected[2].shape[-1]:
                embedding = embedding[:, :, ::2, ::2]
            bins, previous = attract(embedding, bins, previous)[0], embedding
        bins = interpolate(bins, detail.shape[-2:], mode="bilinear", align_corners=True)
        return [(head.conditional_log_binomial[domain](detail, projected[-1]) * bins).sum(1)]

    return Forward(head, forward)
