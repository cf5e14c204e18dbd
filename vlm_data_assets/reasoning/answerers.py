"""Who answers the simple questions: the measured scene, or a trained model."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vlm_data_assets.errors import Unusable
from vlm_data_assets.grounding.lexicon import Lexicon
from vlm_data_assets.models.roles import Prompt, Responder
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.reasoning.references import references
from vlm_data_assets.reasoning.simple_questions import SLOT, Asked, read_question
from vlm_data_assets.settings.spatial import Questions
from vlm_data_assets.spatial.measurements import LENGTH_TOLERANCE
from vlm_data_assets.spatial.point_clouds import centre_of
from vlm_data_assets.spatial.question_types import QUESTION_TYPES
from vlm_data_assets.spatial.questions import slots
from vlm_data_assets.spatial.rounding import say_length
from vlm_data_assets.spatial.wordings import WORDINGS_FILE, fill, load_wordings
from vlm_data_assets.store.schemas import Row

ANSWER_TOKENS = 48
_CLASSIFY = {kind.measure: kind.name for kind in QUESTION_TYPES if kind.family == "classify"}


class Answerer(Protocol):
    @property
    def known(self) -> list[str]:
        """The phrases for the objects that it can measure. Empty if it cannot list them."""

    def answer(self, question: str) -> str:
        """Raises `Unusable` where it cannot tell."""


@dataclass
class ModelAnswerer:
    model: Responder
    photo: Photo

    @property
    def known(self) -> list[str]:
        return []

    def answer(self, question: str) -> str:
        return self.model.respond([Prompt(self.photo.pixels, question)], ANSWER_TOKENS)[0].text


@dataclass
class SceneAnswerer:
    photo: Photo
    words: Lexicon
    settings: Questions

    @property
    def known(self) -> list[str]:
        return [one["caption"] for one in self.photo["captions"]]

    def answer(self, question: str) -> str:
        form, named = question.replace(SLOT, " "), references(question, self.photo, self.words)
        for one in reversed(named):
            form = form[: one.start] + SLOT + form[one.end :]
        ids = list(dict.fromkeys(one.object_id for one in named))
        asked = read_question(form.lower(), len(ids))
        ids = ids[:: -1 if asked.reversed else 1]
        for fact in (*self.photo["measurements"], *self._ranges()):
            if fact["measure"] == asked.measure and set(fact["object_ids"]) == set(ids):
                return self._said(fact, asked, ids)
        raise Unusable("an object is cut off or hidden, or no floor is in view")

    def _ranges(self) -> Iterator[Row]:
        """Distances from the camera to what shows, since none is stored for a cut-off object."""
        for cloud in self.photo["point_clouds"]:
            scene = self.photo.one("scenes")
            spread = math.hypot(scene["scale_spread"], scene["depth_spread"])
            own = {
                "value": np.linalg.norm(centre_of(cloud)),
                "length_margin": LENGTH_TOLERANCE / spread,
            }
            yield own | {"measure": "range", "object_ids": [cloud["object_id"]]}

    def _said(self, fact: Row, asked: Asked, ids: list[int]) -> str:
        parts, least = [], max(self.settings.margin, 1e-9)
        if asked.sign:
            if (fact["sign_margin"] or 0) < least:
                raise Unusable("it is too close to call")
            sign = 1 if (fact["value"] > 0) == (fact["object_ids"] == ids) else -1
            if asked.yes_or_no:
                parts.append("Yes." if sign == asked.sign else "No.")
            wording = max(
                load_wordings(WORDINGS_FILE)[_CLASSIFY[asked.measure]].answers[sign], key=_is_whole
            )
            parts.append(fill(wording, slots(*(self.photo.by("captions")[i] for i in ids))))
        if asked.wants_length:
            if not fact["length_margin"]:
                raise Unusable("that length cannot be measured")
            length, _ = say_length(
                abs(fact["value"]), self.settings.max_rounding, False, random.Random(0)
            )
            sure = fact["length_margin"] >= least
            parts.append(f"About {length}." if sure else f"Perhaps {length}, but that is unsure.")
        return " ".join(parts)


def _is_whole(wording: str) -> bool:
    return wording.startswith("{A}") and "{B}" in wording
