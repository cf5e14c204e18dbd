"""Each stage's work on a batch of photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

from vlm_data_assets.files import file_digest
from vlm_data_assets.models.registry import Models
from vlm_data_assets.photos.ingest import ingest
from vlm_data_assets.photos.record import Photo, each
from vlm_data_assets.photos.scene_filter import filter_scenes
from vlm_data_assets.settings import Settings
from vlm_data_assets.spatial.audit import audit_photo
from vlm_data_assets.spatial.captions import Writer
from vlm_data_assets.spatial.depth_maps import map_depth
from vlm_data_assets.spatial.detections import detect, take_annotations
from vlm_data_assets.spatial.measurements import measure_scene
from vlm_data_assets.spatial.naming import name_objects
from vlm_data_assets.spatial.point_clouds import make_clouds
from vlm_data_assets.spatial.questions import ask
from vlm_data_assets.spatial.regions import find_regions
from vlm_data_assets.spatial.scenes import make_scene
from vlm_data_assets.spatial.vocabulary import Vocabulary, vocabulary
from vlm_data_assets.spatial.wordings import WORDINGS_FILE, Wordings, load_wordings

Batch = Sequence[Photo]


@lru_cache(maxsize=1)
def _wordings(path: Path, content: str) -> dict[str, Wordings]:
    return load_wordings(path)


@dataclass
class Work:
    settings: Settings
    models: Models

    @property
    def names(self) -> Vocabulary:
        return vocabulary(tuple(self.settings.objects.vocabulary))

    @cached_property
    def wordings(self) -> dict[str, Wordings]:
        path = Path(self.settings.questions.wordings or WORDINGS_FILE)
        return _wordings(path, file_digest(path))

    def source_images(self, photos: Batch) -> None:
        each(photos, ingest)

    def filtered_images(self, photos: Batch) -> None:
        filter_scenes(photos, self.models.embedder, self.settings.filter.min_scene_score)

    def detections(self, photos: Batch) -> None:
        if self.settings.objects.annotations:
            each(photos, take_annotations)
        else:
            detect(photos, self.models.detector, self.names)

    def regions(self, photos: Batch) -> None:
        models, annotated = self.models, self.settings.objects.annotations
        detectable = set() if annotated else models.detector.known_labels(self.names.labels)
        find_regions(photos, models.segmenter, models.embedder, self.names, detectable)

    def objects(self, photos: Batch) -> None:
        each(photos, partial(name_objects, names=self.names, ignore=self.settings.objects.ignore))

    def captions(self, photos: Batch) -> None:
        writer = Writer(self.names, self.models.embedder, self.models.captioner, self.settings.seed)
        for photo in photos:
            writer.write(photo)

    def depth_maps(self, photos: Batch) -> None:
        map_depth(photos, lambda: self.models.depth)

    def scenes(self, photos: Batch) -> None:
        each(photos, partial(make_scene, names=self.names))

    def point_clouds(self, photos: Batch) -> None:
        each(photos, partial(make_clouds, names=self.names))

    def measurements(self, photos: Batch) -> None:
        each(photos, partial(measure_scene, names=self.names))

    def qa_pairs(self, photos: Batch) -> None:
        for photo in photos:
            ask(photo, self.wordings, self.settings.questions, self.settings.seed)

    def label_audit(self, photos: Batch) -> None:
        each(photos, partial(audit_photo, settings=self.settings.audit, names=self.names))
