"""Spatial questions, and what the user knows of cameras and objects."""

import math
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic import model_validator as whole

from vlm_data_assets.documents import FileName, Strict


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
        default=1.25,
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
