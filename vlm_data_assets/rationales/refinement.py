"""Finds a box for a phrase that the evidence lacks."""

import threading
from functools import cached_property

import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.registry import Models
from vlm_data_assets.models.roles import shares_of
from vlm_data_assets.models.runtime import LANES
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.rationales.checks import head_of
from vlm_data_assets.rationales.discovery import wholes
from vlm_data_assets.rationales.evidence import Evidence
from vlm_data_assets.spatial.detections import suppress_overlaps
from vlm_data_assets.spatial.regions import crop_of, mask_of, phrase_vectors
from vlm_data_assets.store.schemas import Row

SURE_SCORE = 0.9
MAX_PROPOSALS = 14
SURE_SHARE, RIVAL_SHARE = 0.8, 0.5
SAME_BOX = 0.7
# The embedder gives these names to any strip of a frame or a rim.
NEED_A_DETECTOR = {"door", "window", "mirror", "plate"}

_running = threading.Semaphore(LANES)  # Far more threads than this wait on the teacher.


class Refiner:
    def __init__(self, photo: Photo, evidence: Evidence, models: Models) -> None:
        self._photo = photo
        self._evidence = evidence
        self._models = models
        self._boxes: dict[str, list[list[float]]] = {}
        self._looking = threading.Lock()

    def find(self, phrase: str) -> Row | None:
        """An item for the one region that shows the phrase."""
        head = head_of(phrase, self._evidence)
        if head and len(known := self._evidence.objects(head.label)) == 1:
            return known[0]
        detector = self._models.detector
        # Where a detector knows a name and withholds it, the embedder is seldom right.
        closed = not detector.open_vocabulary
        if head and closed and head.label in NEED_A_DETECTOR | detector.known_labels([head.label]):
            return None
        if len(boxes := self._looked_for(phrase)) != 1:
            return None
        label = head.label if head else phrase
        return {"kind": "object", "label": label, "box": boxes[0], "found_by": "refinement"}

    def tightened(self, phrase: str, item: Row) -> Row:
        """An open-vocabulary detector's box for these very words, if it is this box but smaller."""
        if item["found_by"] != "detector" or not self._models.detector.open_vocabulary:
            return item
        alike = [b for b in self._looked_for(phrase) if masks.box_iou(b, item["box"]) >= SAME_BOX]
        return item | {"box": min([item["box"], *alike], key=masks.area_of)}

    def _looked_for(self, phrase: str) -> list[list[float]]:
        phrase = " ".join(word for word in phrase.lower().split() if word not in ("a", "an", "the"))
        with self._looking, _running:
            if phrase not in self._boxes:
                find = self._detected if self._models.detector.open_vocabulary else self._ranked
                shares = find(phrase) if phrase else []
                self._boxes[phrase] = [
                    (np.array(b) * (self._photo.size * 2)).tolist() for b in shares
                ]
            return self._boxes[phrase]

    def _detected(self, phrase: str) -> list:
        (found,) = self._models.detector.detect([self._photo.pixels], [phrase])
        return [one.box for one in suppress_overlaps(found) if one.score >= SURE_SCORE]

    @cached_property
    def _proposals(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each region's box, and the embedder's view of it."""
        (encoded,) = self._models.segmenter.encode([self._photo.pixels])
        outlines = wholes(encoded)[:MAX_PROPOSALS]
        found = [mask for one in outlines if (mask := mask_of(self._photo, one)).any()]
        crops = [crop_of(self._photo.pixels, mask) for mask in found]
        if not crops:
            return []
        vectors = self._models.embedder.embed_images(crops)
        return list(zip(map(masks.box_of, found), vectors, strict=True))

    def _ranked(self, phrase: str) -> list:
        """The phrase must beat every name and background that the vocabulary has."""
        embedder, names = self._models.embedder, self._evidence.words.names
        head = head_of(phrase, self._evidence)
        texts = np.vstack(
            [phrase_vectors(embedder, names), embedder.embed_texts([f"a photo of a {phrase}."])]
        )
        same = [
            said == phrase or bool(head and label == head.label)
            for said, label in names.descriptions
        ]
        beliefs = [
            (shares_of(vector, texts)[[*same, True]].sum(), box) for box, vector in self._proposals
        ]
        rivals = [box for belief, box in beliefs if belief >= RIVAL_SHARE]
        return rivals if any(belief >= SURE_SHARE for belief, _ in beliefs) else []
