"""Chooses the adapter for each role's model, and loads it once, when it is first asked for."""

import threading
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.checkpoint import PIPELINE_INDEX, Checkpoint, pinned_revision
from vlm_data_assets.models.roles import (
    Captioner,
    DepthEstimator,
    Detector,
    Embedder,
    Painter,
    Proposer,
    Responder,
    Segmenter,
)
from vlm_data_assets.models.runtime import Runtime, open_runtime
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.models import ROLES, SPATIAL_ROLES, ModelChoice

if TYPE_CHECKING:
    from vlm_data_assets.models.ocr import Ocr

ANY = "*"
# By role and by the model_type in a checkpoint's config.json.
ADAPTERS = {
    "detector": {
        "detr": "detr.Detr",
        "grounding-dino": "grounding_dino.GroundingDino",
        "mm-grounding-dino": "grounding_dino.GroundingDino",
    },
    "proposer": {"owlvit": "owlvit.OwlVit"},
    "segmenter": {"sam2": "sam2.Sam2", "sam2_video": "sam2.Sam2"},
    "embedder": {"siglip": "siglip.Siglip"},
    "depth": {
        "zoedepth": "zoedepth.ZoeDepth",
        "depth_anything": "metric_depth.MetricDepth",
        "depth_pro": "metric_depth.MetricDepth",
    },
    "captioner": {ANY: "image_text.ImageText"},
    "policy": {ANY: "chat_model.ChatModel"},
    "painter": {ANY: "painter.Diffusion"},
}


def chosen_models(settings: Settings, revisions: dict[str, str]) -> dict[str, ModelChoice]:
    """The model of each role that has one, at the revision that the store has pinned."""
    return {
        role: choice.model_copy(update={"revision": choice.revision or revisions.get(choice.name)})
        for role in ROLES
        if (choice := settings.model_for(role))
    }


def pin_revisions(settings: Settings, known: dict[str, str]) -> dict[str, str]:
    pinned = dict(known)
    for role, choice in chosen_models(settings, known).items():
        index = PIPELINE_INDEX if role == "painter" else "config.json"
        try:
            pinned[choice.name] = pinned_revision(choice.name, choice.revision, index)
        except RunError:
            # A machine with no network may lack a preset's model that this run never loads.
            if role in SPATIAL_ROLES or getattr(settings.models, role):
                raise
    return pinned


class Models:
    def __init__(
        self, choices: dict[str, ModelChoice], settings: Settings, device: str, threads: int = 0
    ) -> None:
        self.choices = choices
        self._runtime = device, settings.compute.precision, settings.compute.runtime, threads
        self._loaded: dict[str, Any] = {}
        self._loading = threading.RLock()
        self.device = device

    @property
    def runtime(self) -> Runtime:
        return cast(Runtime, self._once("runtime"))

    @property
    def detector(self) -> Detector:
        return cast(Detector, self._once("detector"))

    @property
    def proposer(self) -> Proposer:
        return cast(Proposer, self._once("proposer"))

    @property
    def segmenter(self) -> Segmenter:
        return cast(Segmenter, self._once("segmenter"))

    @property
    def embedder(self) -> Embedder:
        return cast(Embedder, self._once("embedder"))

    @property
    def depth(self) -> DepthEstimator:
        return cast(DepthEstimator, self._once("depth"))

    @property
    def captioner(self) -> Captioner | None:
        return cast(Captioner, self._once("captioner")) if "captioner" in self.choices else None

    @property
    def policy(self) -> Responder:
        return cast(Responder, self._once("policy"))

    @property
    def painter(self) -> Painter | None:
        return cast(Painter, self._once("painter")) if "painter" in self.choices else None

    @property
    def ocr(self) -> Ocr:
        from vlm_data_assets.models.ocr import Ocr

        with self._loading:
            if "ocr" not in self._loaded:
                self._loaded["ocr"] = Ocr()
            return cast(Ocr, self._loaded["ocr"])

    def _once(self, role: str) -> Any:
        with self._loading:
            if role not in self._loaded:
                self._loaded[role] = (
                    open_runtime(*self._runtime) if role == "runtime" else self._load(role)
                )
            return self._loaded[role]

    def _load(self, role: str) -> Any:
        choice, adapters = self.choices[role], ADAPTERS[role]
        checkpoint = Checkpoint(choice.name, choice.revision or "main")
        try:
            family = ANY if ANY in adapters else checkpoint.config()["model_type"]
            if not (adapter := adapters.get(family)):
                raise ValueError(f"it is a {family} model, not one of {', '.join(adapters)}")
            module, name = adapter.split(".")
            adapter_class = getattr(import_module(f"vlm_data_assets.models.{module}"), name)
            return adapter_class(checkpoint, self.runtime, choice.side)
        except RunError:
            raise
        except Exception as error:
            raise RunError(f"The {role} model {choice.name} will not load: {error}") from error
