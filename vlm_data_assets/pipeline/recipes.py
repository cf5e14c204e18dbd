"""An asset's recipe: one hash of its code, its settings, its models and its inputs' recipes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import vlm_data_assets
from vlm_data_assets.files import digest, file_digest
from vlm_data_assets.pipeline.stages import STAGES, Stage
from vlm_data_assets.settings import ModelChoice, Settings

DATA_FOLDER = Path(vlm_data_assets.__file__).parent / "spatial" / "data"


@dataclass(frozen=True)
class Recipe:
    hash: str
    settings: dict[str, Any]
    models: dict[str, dict[str, Any]]


def _own_settings(stage: Stage, settings: Settings) -> dict[str, Any]:
    values = {key: settings.value(key) for key in stage.settings}
    values |= {name: file_digest(DATA_FOLDER / name) for name in stage.data}
    if "wordings.yaml" in values and (own := values["questions"].pop("wordings")):
        values["wordings.yaml"] = file_digest(Path(own))
    return values


def recipes(settings: Settings, models: dict[str, ModelChoice]) -> dict[str, Recipe]:
    made: dict[str, Recipe] = {}
    for name, stage in STAGES.items():
        values = _own_settings(stage, settings)
        used = {role: models[role].model_dump() for role in stage.roles if role in models}
        if name == "detections" and settings.objects.annotations:
            used = {}
        # A model's name is left out, so that its folder can move.
        weights = {role: (model["revision"], model["side"]) for role, model in used.items()}
        upstream = [made[source].hash for source in stage.inputs]
        made[name] = Recipe(digest(name, stage.version, values, weights, upstream), values, used)
    return made
