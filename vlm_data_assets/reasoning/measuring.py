"""Runs the spatial stages on a few photos in memory, with no store."""

from collections.abc import Sequence

import pyarrow as pa

from vlm_data_assets.files import cache_folder
from vlm_data_assets.models.registry import Models, chosen_models, pin_revisions
from vlm_data_assets.models.runtime import devices_for
from vlm_data_assets.photos.given import Given
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.photos.sources import image_id, open_file
from vlm_data_assets.pipeline.stages import STAGES, with_upstream
from vlm_data_assets.pipeline.work import Work, work_of
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.spatial import Filter
from vlm_data_assets.store.schemas import SCHEMAS


def open_work(settings: Settings) -> Work:
    """The user has picked the photo, so the scene filter lets it through."""
    settings = settings.model_copy(update={"filter": Filter(min_scene_score=0)})
    device, *_ = devices_for(settings)
    models = Models(chosen_models(settings, pin_revisions(settings, {})), settings, device)
    return Work(settings, models, cache_folder() / "replies")


def measured(work: Work, sources: Sequence[str], up_to: str) -> list[Photo]:
    """Each photo holds its rows of every asset, and all its drops."""
    settings, photos = work.settings, []
    for source in sources:
        with open_file(source) as file:
            given = Given.about(source, settings.cameras, settings.objects.annotations)
            photos.append(Photo(image_id(file), given, {}))
    advance(work, photos, with_upstream(up_to))
    return photos


def advance(work: Work, photos: Sequence[Photo], assets: Sequence[str]) -> None:
    for stage in map(STAGES.__getitem__, assets):
        if reached := [one for one in photos if not stage.inputs or one[stage.inputs[0]]]:
            work_of(stage)(work, reached)
        for one in photos:
            one.inputs[stage.name] = pa.Table.from_pylist(one.rows, SCHEMAS[stage.name]).to_pylist()
            one.rows = []
