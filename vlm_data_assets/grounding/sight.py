"""What the detector and the embedder make of one photo. None means that they cannot tell."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.grounding.lexicon import Lexicon
from vlm_data_assets.models.roles import Embedder, shares_of
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.colours import COLOURS, CONFUSED, colour_shares
from vlm_data_assets.spatial.regions import MIN_AREA, crop_of, label_shares
from vlm_data_assets.spatial.votes import could_be_named
from vlm_data_assets.store.schemas import Row

MAX_EXAMINED = 12
PRESENT_SCORE = 0.9  # That there is one somewhere needs less than that a given box is right.
CONFUSABLE_SCORE = 0.5
ABSENT_SHARE = 0.03  # of the embedder's belief about the whole photo
MAX_COUNT, MIN_COUNTED_AREA, MAX_COUNTED_OVERLAP = 6, 0.004, 0.6
COLOUR_BELIEF, COLOUR_PIXELS = 0.6, 0.35
HUES = set(COLOURS) - {"black", "white", "gray", "brown"}  # Those four are also light and ground.
SECOND_HUE = 0.2
NO_COLOUR_BELIEF, NO_COLOUR_PIXELS = 0.02, 0.06


class Sight:
    def __init__(
        self, photo: Photo, embedder: Embedder, words: Lexicon, detectable: Collection[str]
    ) -> None:
        self.photo = photo
        self.words = words
        self._embedder = embedder
        self._detectable = detectable
        self._found = sorted(photo["detections"], key=lambda one: -one["score"])
        self._vectors: dict[tuple[float, ...], np.ndarray] = {}

    def _area(self, one: Row) -> float:
        return masks.area_of(one["box"]) / math.prod(self.photo.size)

    def _window(self, box: masks.Box, inset: float = 0.0) -> tuple[slice, slice]:
        corners = np.array(box) / (self.photo.size * 2) * (self.photo.working_shape[::-1] * 2)
        margin = inset * (corners[2:] - corners[:2])
        (x0, y0), (x1, y1) = (corners[:2] + margin).astype(int), (corners[2:] - margin).astype(int)
        return slice(min(y0, y1 - 1), max(y1, 1)), slice(min(x0, x1 - 1), max(x1, 1))

    def _vector(self, box: masks.Box) -> np.ndarray:
        if (key := tuple(box)) not in self._vectors:
            mask = np.zeros(self.photo.working_shape, bool)
            mask[self._window(box)] = True
            crop = crop_of(self.photo.pixels, mask) if mask.any() else self.photo.pixels
            (self._vectors[key],) = self._embedder.embed_images([crop])
        return self._vectors[key]

    def _is_confirmed(self, one: Row) -> bool:
        if one["given"]:
            return bool(one["score"] == 1 and self._area(one) > 0)
        if one["label"] not in self._detectable:  # A detector may give none, or two run together.
            return False
        if self._area(one) < MIN_AREA or not could_be_named(one["score"], self._area(one)):
            return False
        if could_be_named(one["score"], self._area(one), share=0):
            return True
        shares = label_shares(self._vector(one["box"]), self._embedder, self.words.names)
        return could_be_named(one["score"], self._area(one), shares.get(one["label"], 0))

    @cached_property
    def confirmed(self) -> list[Row]:
        """The detections whose label and box can be cited."""
        found = [
            one for index, one in enumerate(self._found) if one["given"] or index < MAX_EXAMINED
        ]
        return list(filter(self._is_confirmed, found))

    @cached_property
    def _whole_shares(self) -> dict[str, float]:
        (vector,) = self._embedder.embed_images([self.photo.pixels])
        return label_shares(vector, self._embedder, self.words.names)

    def possible(self, label: str) -> list[Row]:
        """Every detection that a reader might call a `label`."""
        confusable = self.words.confusable(label)
        return [
            one
            for one in self._found
            if one["label"] == label
            or (one["label"] not in self._detectable and f" {label} " in f" {one['label']} ")
            or (one["label"] in confusable and one["score"] >= CONFUSABLE_SCORE)
        ]

    def likely(self, label: str) -> list[Row]:
        return [o for o in self._found if o["label"] == label and o["score"] >= PRESENT_SCORE]

    def has(self, label: str) -> bool | None:
        if self.likely(label):
            return True
        if label not in self._detectable or self.possible(label):
            return None
        share = sum(self._whole_shares.get(other, 0) for other in self.words.names.family(label))
        return False if share < ABSENT_SHARE else None

    def count(self, label: str) -> int | None:
        """Only where nothing faint, tiny or half hidden could be one more."""
        sure = [one for one in self.confirmed if one["label"] == label]
        if not 0 < len(sure) == len(self.possible(label)) <= MAX_COUNT:
            return None
        crowded = any(
            masks.shared_area(a["box"], b["box"]) > MAX_COUNTED_OVERLAP * masks.area_of(a["box"])
            for a in sure
            for b in sure
            if a is not b
        )
        clear = not crowded and min(map(self._area, sure)) >= MIN_COUNTED_AREA
        return len(sure) if clear or sure[0]["given"] else None

    def colours(self, label: str, box: masks.Box) -> dict[str, bool]:
        """The colours that a thing surely has, or surely lacks, by its pixels and its crop."""
        if self.words.names.kind(label).plain:
            return {}
        pixels = self.photo.pixels[self._window(box, inset=0.15)].reshape(-1, 3)
        if not len(pixels):
            return {}
        seen = dict(zip(COLOURS, colour_shares(pixels), strict=True))
        noun = self.words.names.said(label)
        texts = self._embedder.embed_texts([f"a photo of a {c} {noun}." for c in COLOURS])
        verdicts = {}
        for colour, belief in zip(COLOURS, shares_of(self._vector(box), texts), strict=True):
            near = seen[colour] + 0.3 * sum(seen[other] for other in CONFUSED[colour])
            second = max(seen[other] for other in HUES if other != colour)
            if belief >= COLOUR_BELIEF and seen[colour] >= COLOUR_PIXELS and second < SECOND_HUE:
                verdicts[colour] = True
            elif belief < NO_COLOUR_BELIEF and near < NO_COLOUR_PIXELS:
                verdicts[colour] = False
        return verdicts
