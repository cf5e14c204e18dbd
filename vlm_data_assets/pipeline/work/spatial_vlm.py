"""SpatialVLM's work."""

from functools import lru_cache, partial
from pathlib import Path

from vlm_data_assets.files import file_digest
from vlm_data_assets.photos.record import each
from vlm_data_assets.pipeline.work import Batch, Work
from vlm_data_assets.spatial.captions import Writer
from vlm_data_assets.spatial.depth_maps import map_depth
from vlm_data_assets.spatial.measurements import measure_scene
from vlm_data_assets.spatial.naming import name_objects
from vlm_data_assets.spatial.point_clouds import make_clouds
from vlm_data_assets.spatial.proposals import propose
from vlm_data_assets.spatial.questions import ask
from vlm_data_assets.spatial.regions import find_regions
from vlm_data_assets.spatial.scenes import make_scene
from vlm_data_assets.spatial.wordings import WORDINGS_FILE, Wordings, load_wordings


@lru_cache(maxsize=1)
def _wordings(path: Path, content: str) -> dict[str, Wordings]:
    return load_wordings(path)


def proposals(work: Work, photos: Batch) -> None:
    if not work.settings.objects.annotations:
        propose(photos, work.models.proposer, work.names)


def regions(work: Work, photos: Batch) -> None:
    models, annotated = work.models, work.settings.objects.annotations
    detectable = set() if annotated else models.detector.known_labels(work.names.labels)
    find_regions(photos, models.segmenter, models.embedder, work.names, detectable)


def objects(work: Work, photos: Batch) -> None:
    each(photos, partial(name_objects, names=work.names, ignore=work.settings.objects.ignore))


def captions(work: Work, photos: Batch) -> None:
    writer = Writer(work.names, work.models.embedder, work.models.captioner, work.settings.seed)
    for photo in photos:
        writer.write(photo)


def depth_maps(work: Work, photos: Batch) -> None:
    map_depth(photos, lambda: work.models.depth)


def scenes(work: Work, photos: Batch) -> None:
    each(photos, partial(make_scene, names=work.names))


def point_clouds(work: Work, photos: Batch) -> None:
    each(photos, partial(make_clouds, names=work.names))


def measurements(work: Work, photos: Batch) -> None:
    each(photos, partial(measure_scene, names=work.names))


def qa_pairs(work: Work, photos: Batch) -> None:
    path = Path(work.settings.questions.wordings or WORDINGS_FILE)
    wordings = _wordings(path, file_digest(path))
    for photo in photos:
        ask(photo, wordings, work.settings.questions, work.settings.seed)
