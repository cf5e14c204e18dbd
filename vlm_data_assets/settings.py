"""Every setting, as one typed model. docs/settings.md is made from it."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from pydantic import model_validator as whole

from vlm_data_assets.documents import FileName, Strict, beside_document

ROLES = ("detector", "segmenter", "embedder", "depth", "captioner")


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
PRESETS = {
    "compact": {
        "detector": _choice(
            "facebook/detr-resnet-50", 768, "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
        ),
        "segmenter": _choice(
            "facebook/sam2.1-hiera-tiny", 512, "de431c4043854a71d8101e17995dfe596bf101a5"
        ),
        "embedder": _choice(
            "google/siglip-base-patch16-224", 160, "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
        ),
        "depth": _choice(_ZOEDEPTH[0], 320, _ZOEDEPTH[1]),
    },
    "large": {
        "detector": _choice("IDEA-Research/grounding-dino-base", 800),
        "segmenter": _choice("facebook/sam2.1-hiera-large", 1024),
        "embedder": _choice("google/siglip-so400m-patch14-384", 384),
        "depth": _choice(_ZOEDEPTH[0], 448, _ZOEDEPTH[1]),
        "captioner": _choice("Qwen/Qwen3-VL-4B-Instruct", None),
    },
}


class Models(Strict):
    detector: ModelChoice | None = Field(
        default=None, description="Finds boxes: DETR or Grounding DINO."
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


class Compute(Strict):
    devices: list[Annotated[str, Field(pattern=r"^(cpu|mps|cuda:\d+)$")]] = Field(
        default=[],
        description="One worker each, such as `[cuda:0, cuda:1]`. Empty: all GPUs, else the CPU.",
    )
    precision: Literal["auto", "f32"] = Field(
        default="auto", description="`auto` is bf16 where the hardware has it."
    )
    runtime: Literal["auto", "torch"] = Field(
        default="auto", description="`auto` is OpenVINO on a CPU and torch on a GPU."
    )


class Photos(Strict):
    shard_size: int = Field(default=100, ge=1, le=2000, description="Photos in each new shard.")
    max_removed: int = Field(
        default=5,
        ge=0,
        description="A run that would remove more photos than this needs `--prune`.",
    )


class Filter(Strict):
    min_scene_score: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="How sure the filter must be of a real scene. 0 keeps all.",
    )


class Objects(Strict):
    vocabulary: list[str] = Field(default=[], description="More names to look for, such as `tote`.")
    ignore: list[str] = Field(default=[], description="Names never to ask about.")
    annotations: FileName | None = Field(
        default=None, description="A COCO instances file, used in place of detection."
    )

    @field_validator("vocabulary", "ignore")
    @classmethod
    def _tidy(cls, names: list[str]) -> list[str]:
        return sorted({" ".join(name.lower().split()) for name in names} - {""})


class Intrinsics(Strict):
    fx: PositiveFloat = Field(description="Focal length in pixels of the upright photo.")
    fy: PositiveFloat = Field(description="The same, down the photo.")
    cx: float = Field(description="Principal point, in pixels from the left.")
    cy: float = Field(description="Principal point, in pixels from the top.")
    width: PositiveInt | None = Field(
        default=None, description="Width at calibration, to be checked."
    )
    height: PositiveInt | None = Field(
        default=None, description="Height at calibration, to be checked."
    )


class Calibration(Strict):
    """What the user knows of a camera or of one photo."""

    intrinsics: Intrinsics | None = Field(default=None, description="The pinhole model.")
    distortion: list[float] | None = Field(
        default=None, description="OpenCV's k1, k2, p1, p2, and optionally k3 and k4 to k6."
    )
    up: tuple[float, float, float] | None = Field(
        default=None,
        description="Against gravity, with x right, y down, z forward: level is `[0, -1, 0]`.",
    )
    height_m: float | None = Field(
        default=None, gt=0, description="The camera above the floor, in metres."
    )
    depth: FileName | None = Field(
        default=None, description="Sensor depth along z, aligned to the photo: PNG, TIFF or `.npy`."
    )
    depth_scale: PositiveFloat | None = Field(
        default=None, description="Metres per unit of `depth`: 0.001 for millimetres."
    )
    ignore_mask: FileName | None = Field(
        default=None, description="An image, white where nothing is to be asked about."
    )

    @whole(mode="after")
    def _plausible(self) -> Self:
        if self.distortion is not None and len(self.distortion) not in (4, 5, 8):
            raise ValueError("distortion takes 4, 5 or 8 numbers")
        if self.up is not None and math.hypot(*self.up) < 1e-6:
            raise ValueError("up has no direction")
        if self.height_m is not None and self.height_m > 30:
            raise ValueError(f"height_m is {self.height_m:g}, but it is in metres, 30 at most")
        return self


class CameraRule(Calibration):
    match: str = Field(
        default="*", description="A glob for the end of a photo's path: `wrist/*.jpg`."
    )
    sidecar: FileName | None = Field(
        default=None, description="A YAML or JSON file for each photo, with the keys above."
    )


class Questions(Strict):
    rows_per_photo: int = Field(
        default=40, ge=2, description="At most this many, half of each kind."
    )
    margin: float = Field(
        default=1.5,
        ge=0,
        description="How far a fact must stand clear of its error. Higher is truer.",
    )
    max_rounding: float = Field(
        default=0.12,
        ge=0.05,
        le=0.5,
        description="The largest share by which rounding moves a length.",
    )
    imperial_share: float = Field(
        default=0.2, ge=0, le=1, description="Lengths said in feet and inches."
    )
    wordings: FileName | None = Field(
        default=None, description="A file in place of the built-in wordings."
    )


class Audit(Strict):
    cameras: list[CameraRule] = Field(
        default=[],
        description="The truth about geometry, as in `cameras`. The labels never see it.",
    )
    annotations: FileName | None = Field(
        default=None, description="The truth about names: a COCO file."
    )


class Settings(Strict):
    preset: Literal["compact", "large"] = Field(default="compact", description="The set of models.")
    seed: int = Field(
        default=0, description="Seeds the pilot sample, the captions and the questions."
    )
    models: Models = Field(default=Models(), description="Replaces the preset's model for a role.")
    compute: Compute = Compute()
    photos: Photos = Photos()
    filter: Filter = Filter()
    objects: Objects = Objects()
    cameras: list[CameraRule] = Field(
        default=[], description="Later entries override earlier ones."
    )
    questions: Questions = Questions()
    audit: Audit = Audit()

    def model_for(self, role: str) -> ModelChoice | None:
        preset = PRESETS[self.preset].get(role)
        chosen: ModelChoice | None = getattr(self.models, role)
        if chosen is None or preset is None:
            return chosen or preset
        revision = chosen.revision or (preset.revision if chosen.name == preset.name else None)
        return chosen.model_copy(update={"side": chosen.side or preset.side, "revision": revision})

    def value(self, dotted: str) -> Any:
        found: Any = self.model_dump(mode="json")
        for key in dotted.split("."):
            found = found[key]
        return found
