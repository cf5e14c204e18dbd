"""detections: every box that the detector offers, the unsure ones too, or the user's own."""

from collections.abc import Sequence

import numpy as np

from vlm_data_assets.errors import RunError
from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Detection, Detector
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

MIN_SCORE = 0.1
SAME_BOX = 0.7
CROWD_SCORE = 0.5


def suppress_overlaps(found: Sequence[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for one in sorted(found, key=lambda one: -one.score):
        if one.score >= MIN_SCORE and all(masks.box_iou(one.box, k.box) < SAME_BOX for k in kept):
            kept.append(one)
    return kept


def detect(photos: Sequence[Photo], detector: Detector, names: Vocabulary) -> None:
    batch = detector.detect([photo.pixels for photo in photos], names.labels)
    for photo, found in zip(photos, batch, strict=True):
        photo.rows = [
            {
                "label": one.label,
                "score": one.score,
                "box": (np.array(one.box) * (photo.size * 2)).tolist(),
                "given": False,
            }
            for one in suppress_overlaps(found)
        ]


def annotated_objects(photo: Photo) -> list[Row]:
    """The photo's COCO objects. A crowd is there to be told apart from, never to be asked about."""
    if not (annotations := photo.given.annotations):
        return []
    photo.given.check_size("annotations", annotations["size"], *photo.size)
    rows = []
    for one in annotations["objects"]:
        box = np.clip(one["box"], 0, photo.size * 2).tolist()
        try:
            outline = one["segmentation"]
            mask = masks.from_coco(outline, photo.size[::-1]) if outline else None
        except Exception as error:  # pycocotools raises the bare class
            raise RunError(
                f"A segmentation of {photo.given.source} is malformed: {error}"
            ) from error
        score = CROWD_SCORE if one["crowd"] else 1.0
        rows.append(
            {"label": one["label"], "score": score, "box": box, "given": True, "mask": mask}
        )
    return rows


def take_annotations(photo: Photo) -> None:
    photo.keep(annotated_objects(photo), "no objects in the annotations")
