"""What the product asks of a model. Photos are (height, width, 3) bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

CONTRASTIVE_SCALE = 110  # Near the scale that SigLIP and CLIP learn.


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    box: tuple[float, float, float, float]  # shares of the photo's width and height


class Detector(Protocol):
    open_vocabulary: bool  # It finds any phrase.

    def known_labels(self, wanted: Sequence[str]) -> set[str]:
        """Those of `wanted` that this detector can find."""

    def detect(self, photos: Sequence[np.ndarray], wanted: Sequence[str]) -> list[list[Detection]]:
        """Every candidate, the unsure ones too."""


@dataclass(frozen=True)
class Proposals:
    boxes: np.ndarray  # (boxes, 4), in shares of the photo's sides
    scores: np.ndarray  # (boxes, phrases). A clear object gets about 0.3.


class Proposer(Protocol):
    def propose(self, photos: Sequence[np.ndarray], phrases: Sequence[str]) -> list[Proposals]: ...


class Embedder(Protocol):
    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Unit vectors, one row each."""

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray: ...


@dataclass(frozen=True)
class Masks:
    """A few readings of each prompt, such as a part and its whole."""

    logits: np.ndarray  # (prompts, readings, rows, columns) over the photo; above 0 is inside
    quality: np.ndarray  # (prompts, readings), the model's own estimate from 0 to 1


class EncodedPhoto(Protocol):
    """Boxes and points are shares of the photo's sides."""

    @property
    def mask_shape(self) -> tuple[int, ...]: ...

    def in_boxes(self, boxes: np.ndarray) -> Masks: ...

    def at_points(self, points: np.ndarray) -> Masks: ...


class Segmenter(Protocol):
    def encode(self, photos: Sequence[np.ndarray]) -> list[EncodedPhoto]: ...


@dataclass(frozen=True)
class Depth:
    metres: np.ndarray  # (rows, columns) along the camera's axis, stretched over the photo
    # The focal length, in photo heights, at which these depths give things their true size.
    focal: float | None = None
    focal_is_estimate: bool = False  # False: it is only the camera that the model was trained on.


class DepthEstimator(Protocol):
    def estimate(self, photos: Sequence[np.ndarray], outdoors: Sequence[bool]) -> list[Depth]: ...


class Captioner(Protocol):
    def describe(self, crop: np.ndarray, label: str, words: int) -> str:
        """Text that starts with a noun phrase for the crop."""


@dataclass(frozen=True)
class Reply:
    text: str
    finished: bool  # False: it ran into the limit.
    tokens: int


@dataclass(frozen=True)
class Prompt:
    photo: np.ndarray
    text: str
    seed: int = 0


class Responder(Protocol):
    """A vision-language model, local or served."""

    def respond(
        self, prompts: Sequence[Prompt], max_tokens: int, temperature: float = 0.0
    ) -> list[Reply]:
        """Prompts that hold the same array share its encoding. A refusal is an empty reply."""


class Painter(Protocol):
    def draw(self, caption: str, steps: int | None, seed: int) -> np.ndarray: ...


def shares_of(image: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """How an embedder divides its belief among `texts`; the shares add up to 1."""
    logits = CONTRASTIVE_SCALE * (texts @ image).astype(np.float64)
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


def corners_of(boxes: np.ndarray) -> list[tuple[float, float, float, float]]:
    """Rows of centre and size, as detectors give them, to corners inside the photo."""
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    return [tuple(box) for box in corners.tolist()]
