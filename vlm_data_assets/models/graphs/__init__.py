"""The tensor half of each adapter: fixed-shape torch modules that either runtime can run."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch

from vlm_data_assets.models.checkpoint import Checkpoint


class Forward(torch.nn.Module):
    """`function` as a module that owns the weights it uses."""

    def __init__(self, weights: torch.nn.Module, function: Callable[..., Sequence[torch.Tensor]]):
        super().__init__()
        self.weights = weights
        self.function = function
        self.eval()

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.function(*tensors))


@cache
def pretrained(checkpoint: Checkpoint, model_class: Any) -> Any:
    return checkpoint.pretrained(model_class, dtype=torch.float32).eval()


def normalized(pixels: torch.Tensor, mean: Sequence[float], std: Sequence[float]) -> torch.Tensor:
    """(batch, height, width, 3) bytes to (batch, 3, height, width) floats."""
    centre, spread = (torch.tensor(v, device=pixels.device).view(3, 1, 1) for v in (mean, std))
    return (pixels.permute(0, 3, 1, 2).float() / 255 - centre) / spread


IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SYMMETRIC = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
