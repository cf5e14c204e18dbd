"""Which model plays each role."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationInfo, field_validator
from pydantic import model_validator as whole

from vlm_data_assets.documents import Strict, beside_document

SPATIAL_ROLES = ("detector", "proposer", "segmenter", "embedder", "depth", "captioner")
ROLES = (*SPATIAL_ROLES, "policy", "painter")


class ModelChoice(Strict):
    name: str = Field(description="A Hugging Face name, or a folder.")
    revision: str | None = Field(
        default=None, description="A commit hash. Unset, the newest is pinned."
    )
    side: int | None = Field(
        default=None,
        ge=32,
        multiple_of=32,
        description="Input size in pixels. Unset, the preset's.",
    )

    @whole(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("name")
    @classmethod
    def _folder_first(cls, name: str, info: ValidationInfo) -> str:
        folder = Path(beside_document(name, info))
        return str(folder.resolve()) if folder.is_dir() else name


def _choice(name: str, side: int | None, revision: str | None = None) -> ModelChoice:
    return ModelChoice.model_construct(name=name, revision=revision, side=side)


_ZOEDEPTH = "Intel/zoedepth-nyu-kitti", "f364d4c7936e91f465abba182208dd68142bf0ca"
_OWLVIT = _choice("google/owlvit-base-patch32", 768, "cbc355fb364588351c5d51c7f74465e8e7ec6f72")
PRESETS = {
    "compact": {
        "detector": _choice(
            "facebook/detr-resnet-50", 768, "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
        ),
        "proposer": _OWLVIT,
        "segmenter": _choice(
            "facebook/sam2.1-hiera-tiny", 512, "de431c4043854a71d8101e17995dfe596bf101a5"
        ),
        "embedder": _choice(
            "google/siglip-base-patch16-224", 160, "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
        ),
        "depth": _choice(_ZOEDEPTH[0], 320, _ZOEDEPTH[1]),
        "policy": _choice(
            "HuggingFaceTB/SmolVLM-256M-Instruct", None, "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
        ),
    },
    "large": {
        "detector": _choice("IDEA-Research/grounding-dino-base", 800),
        "proposer": _OWLVIT,
        "segmenter": _choice("facebook/sam2.1-hiera-large", 1024),
        "embedder": _choice("google/siglip-so400m-patch14-384", 384),
        "depth": _choice(_ZOEDEPTH[0], 448, _ZOEDEPTH[1]),
        "captioner": _choice("Qwen/Qwen3-VL-4B-Instruct", None),
        "policy": _choice("Qwen/Qwen3-VL-4B-Instruct", None),
        "painter": _choice("black-forest-labs/FLUX.2-klein-4B", 512),
    },
}


class Models(Strict):
    detector: ModelChoice | None = Field(
        default=None, description="Finds boxes: DETR or Grounding DINO."
    )
    proposer: ModelChoice | None = Field(
        default=None, description="Finds more boxes by any name, and checks names: OWL-ViT."
    )
    segmenter: ModelChoice | None = Field(default=None, description="Makes masks: SAM 2.")
    embedder: ModelChoice | None = Field(
        default=None, description="Filters, names and checks: SigLIP."
    )
    depth: ModelChoice | None = Field(
        default=None, description="Metric depth: ZoeDepth, a metric Depth Anything, or Depth Pro."
    )
    captioner: ModelChoice | None = Field(
        default=None, description="An image-text model, asked only about objects that look alike."
    )
    policy: ModelChoice | None = Field(
        default=None, description="The image-text model, or adapter, that the pairs are to train."
    )
    painter: ModelChoice | None = Field(
        default=None, description="A diffusers pipeline that draws the policy's captions."
    )
