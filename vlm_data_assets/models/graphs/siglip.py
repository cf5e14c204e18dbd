from torch import Tensor
from torch.nn.functional import interpolate
from transformers import SiglipModel

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.graphs import SYMMETRIC, Forward, normalized, pretrained


def image(checkpoint: Checkpoint, side: int) -> Forward:
    tower = pretrained(checkpoint, SiglipModel).vision_model
    trained, cells = (size // tower.config.patch_size for size in (tower.config.image_size, side))
    grid = tower.embeddings.position_embedding.weight.detach().T.reshape(1, -1, trained, trained)
    positions = interpolate(grid.cpu(), (cells, cells), mode="bicubic").flatten(2).mT

    def forward(pixels: Tensor) -> list[Tensor]:
        patches = tower.embeddings.patch_embedding(normalized(pixels, *SYMMETRIC))
        patches = patches.flatten(2).transpose(1, 2)
        hidden = tower.encoder(inputs_embeds=patches + module.positions).last_hidden_state
        return [tower.head(tower.post_layernorm(hidden))]

    module = Forward(tower, forward)
    module.register_buffer("positions", positions.contiguous())
    return module


def text(checkpoint: Checkpoint) -> Forward:
    tower = pretrained(checkpoint, SiglipModel).text_model
    return Forward(tower, lambda tokens: [tower(input_ids=tokens).pooler_output])
