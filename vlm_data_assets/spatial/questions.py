"""qa_pairs: turns the facts that stand clear of their error into balanced questions and answers."""

import itertools
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from vlm_data_assets.photos.record import Photo
from vlm_data_assets.settings.spatial import Questions
from vlm_data_assets.spatial.hints import tells
from vlm_data_assets.spatial.question_types import QUESTION_TYPES, QuestionType
from vlm_data_assets.spatial.rounding import say_length
from vlm_data_assets.spatial.wordings import AGREEMENT, Wordings, fill
from vlm_data_assets.store.schemas import Row

MAX_TIE_SHARE = 0.05
# How often one fact may be asked, in other words, to even out the two kinds.
COMPARISON_REPEATS, LENGTH_REPEATS = 5, 2
_NUMERIC = ("estimate", "difference")

_TYPES: dict[tuple[str, int, bool], list[QuestionType]] = defaultdict(list)
for _kind in QUESTION_TYPES:
    _TYPES[_kind.measure, _kind.objects, _kind.family in _NUMERIC].append(_kind)


def _is_told(fact: Row, captions: dict[int, Row]) -> bool:
    return tells(fact["measure"], [captions[i] for i in fact["object_ids"]])


def comparison_margin(fact: Row, captions: dict[int, Row]) -> float:
    """0 where there is nothing to compare, or where a caption gives the answer away."""
    margin = fact["sign_margin"] or 0.0
    return 0.0 if margin and _is_told(fact, captions) else margin


def length_margin(fact: Row, captions: dict[int, Row]) -> float:
    if fact["measure"] == "lateral" and _is_told(fact, captions):
        return 0.0  # "How far is the bus on the left to the left of...?" is no question.
    own = fact["length_margin"] or 0.0
    # "By how much is A left of B?" also says that it is.
    return float(own if fact["sign_margin"] is None else min(own, fact["sign_margin"]))


def _has_wordings(fact: Row, wordings: dict[str, Wordings]) -> bool:
    return _TYPES[fact["measure"], len(fact["object_ids"]), True][0].name in wordings


def _varied(facts: list[Row], rng: random.Random) -> list[Row]:
    """Shuffled, with the measures taking turns, so that a short list still has each."""
    by_measure = defaultdict(list)
    for fact in rng.sample(facts, len(facts)):
        by_measure[fact["measure"]].append(fact)
    return [fact for turn in itertools.zip_longest(*by_measure.values()) for fact in turn if fact]


def slots(a: Row, b: Row) -> dict[str, str]:
    """What fills a wording about the objects of two captions."""
    named = {"A": a["caption"], "B": b["caption"], "is_B": AGREEMENT[b["plural"]]["is"]}
    pronoun = {"it": a["caption"]} if "person" in a["caption"] else {}  # No one is an "it".
    return named | AGREEMENT[a["plural"]] | pronoun


@dataclass
class _Asker:
    captions: dict[int, Row]
    wordings: dict[str, Wordings]
    settings: Questions
    rng: random.Random

    def __post_init__(self) -> None:
        # Yes and no take turns, as do the first and the second choice.
        self.turn = {
            family: self.rng.choice((-1, 1)) for family in ("predicate", "choice", "classify")
        }
        self.known_slots: dict[tuple[int, int], dict[str, str]] = {}

    def slots(self, ids: list[int]) -> dict[str, str]:
        if (pair := (ids[0], ids[-1])) not in self.known_slots:
            self.known_slots[pair] = slots(self.captions[ids[0]], self.captions[ids[-1]])
        return self.known_slots[pair]

    def row(
        self, kind: QuestionType, fact: Row, ids: list[int], answer: str, **claim: object
    ) -> Row:
        question = fill(self.rng.choice(self.wordings[kind.name].questions), self.slots(ids))
        return {
            "question_type": kind.name,
            "question": question,
            "answer": answer,
            "object_ids": ids,
            "measure": kind.measure,
            "given": fact["given"],
            "estimated": fact["estimated"],
            **claim,
        }

    def answer(self, kind: QuestionType, key: int | None, ids: list[int], length: str = "") -> str:
        wording = self.rng.choice(self.wordings[kind.name].answers[key])
        return fill(wording, self.slots(ids) | {"length": length})

    def comparison(self, fact: Row, kind: QuestionType) -> Row:
        self.turn[kind.family] *= -1
        sign = self.turn[kind.family] * (kind.sign or 1)
        ids = fact["object_ids"][:: 1 if sign * fact["value"] > 0 else -1]
        if kind.family == "choice":
            answer = self.answer(kind, None, ids[:: sign * kind.sign])
        else:
            answer = self.answer(kind, sign, ids)
        return self.row(kind, fact, ids, answer, sign=sign, margin=fact["sign_margin"])

    def tie(self, fact: Row) -> Row:
        (kind,) = (k for k in _TYPES[fact["measure"], 2, False] if k.family == "classify")
        ids = fact["object_ids"][:: self.rng.choice((-1, 1))]
        return self.row(
            kind, fact, ids, self.answer(kind, 0, ids), sign=0, margin=fact["tie_margin"]
        )

    def length(self, fact: Row, kind: QuestionType) -> Row:
        way = kind.sign * fact["value"] or self.rng.choice((-1, 1))
        ids = fact["object_ids"][:: 1 if way > 0 else -1]
        imperial = self.rng.random() < self.settings.imperial_share
        said, meters = say_length(
            abs(fact["value"]), self.settings.max_rounding, imperial, self.rng
        )
        answer = self.answer(kind, None, ids, said)
        return self.row(
            kind, fact, ids, answer, meters=meters, margin=length_margin(fact, self.captions)
        )

    def rows(self, facts: list[Row], numeric: bool, count: int) -> Iterator[Row]:
        """Every fact once before any is asked again, and then as another type."""
        facts = _varied(facts, self.rng)[:count]
        types = [_TYPES[fact["measure"], len(fact["object_ids"]), numeric] for fact in facts]
        types = [self.rng.sample(own, len(own)) for own in types]
        repeats = LENGTH_REPEATS if numeric else COMPARISON_REPEATS
        for index in range(min(count, repeats * len(facts))):
            turn, which = divmod(index, len(facts))
            kind = types[which][turn % len(types[which])]
            yield (self.length if numeric else self.comparison)(facts[which], kind)


def ask(photo: Photo, wordings: dict[str, Wordings], settings: Questions, seed: int) -> None:
    captions, least = photo.by("captions"), max(settings.margin, 1e-9)
    comparisons, lengths, ties = [], [], []
    for fact in photo["measurements"]:
        compared, measured = (
            comparison_margin(fact, captions) >= least,
            length_margin(fact, captions) >= least,
        )
        if compared:
            comparisons.append(fact)
        elif (fact["tie_margin"] or 0) >= max(least, 1):
            ties.append(fact)
        if measured and _has_wordings(fact, wordings):
            lengths.append(fact)
        if not (compared or measured):
            told = (fact["sign_margin"] or 0) >= least
            photo.drop("fact", "a caption gives the answer away" if told else "too close to call")
    asker = _Asker(captions, wordings, settings, random.Random(photo.seed(seed)))
    each_kind = min(settings.rows_per_photo // 2, max(len(comparisons), len(lengths)))
    rows = [*asker.rows(comparisons, False, each_kind), *asker.rows(lengths, True, each_kind)]
    # A tie takes the place of a repeated or last comparison.
    allowed = min(int(MAX_TIE_SHARE * len(rows)), len(ties)) if comparisons else 0
    last = min(each_kind, COMPARISON_REPEATS * len(comparisons))
    rows[last - allowed : last] = map(asker.tie, asker.rng.sample(ties, allowed))
    distinct = {row["question"]: row for row in rows}
    for question, row in distinct.items():
        row["row_id"] = f"{photo.image_id}-{zlib.crc32((question + row['answer']).encode()):08x}"
    photo.keep(distinct.values(), "no fact is sure enough to ask")
