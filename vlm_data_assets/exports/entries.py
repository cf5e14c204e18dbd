"""The record that every format is written from: one photo with all that is said of it."""

import io
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from PIL import Image

from vlm_data_assets.benchmarks.items import ASK_FOR_BREVITY
from vlm_data_assets.benchmarks.sets.rationales import ASK_FOR_STEPS
from vlm_data_assets.exports.text import inert
from vlm_data_assets.models import boxes
from vlm_data_assets.settings.training import Boxes
from vlm_data_assets.store.schemas import Row

QUESTIONS, RATIONALES, PAIRS, GENERAL = "qa_pairs", "cot_rationales", "preference_pairs", "general"
TEXT_COLUMNS = ("question", "answer", "rationale", "prompt", "chosen", "rejected")
JPEG_QUALITY = 92
# A yes or a no, or a whole answer that is a short phrase.
_BRIEF = re.compile(r"(Yes|No)(?=[,.])|(?:\S+ ){0,2}\S+(?=\.$)")

Turns = list[tuple[str, str]]  # a question and its answer


@dataclass
class Entry:
    image_id: str
    split: str
    jpeg: bytes | None  # General data may have no photo.
    size: boxes.Size | None = None
    metadata: str | None = None  # the manifest's other columns, as JSON
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by kind
    brief_share: float = 0.0

    def labels(self, kind: str, number: int) -> Row:
        own = {"id": f"{self.image_id}-{kind}-{number}", "image_id": self.image_id}
        return own | {"kind": kind, "metadata": self.metadata}

    def conversations(self, pack: int) -> Iterator[tuple[Row, Turns]]:
        for kind in (QUESTIONS, RATIONALES):
            turns = [_turn(row, kind, self.brief_share) for row in self.rows.get(kind, ())]
            random.Random(self.image_id).shuffle(turns)
            count = -(-len(turns) // pack)
            for number in range(count):
                yield self.labels(kind, number), turns[number::count]
        for number, row in enumerate(self.rows.get(GENERAL, ())):
            turns = [(turn["question"], turn["answer"]) for turn in row["turns"]]
            yield self.labels(GENERAL, number), turns

    def pairs(self) -> Iterator[tuple[Row, Row]]:
        for number, row in enumerate(self.rows.get(PAIRS, ())):
            yield self.labels(PAIRS, number), row


def _turn(row: Row, kind: str, brief_share: float) -> tuple[str, str]:
    if kind == QUESTIONS:
        row = briefly(row, brief_share)
        return row["question"], row["answer"]
    ending = f"Answer: {row['answer']}"
    steps = row["rationale"].removesuffix(ending).rstrip()
    return f"{row['question']}\n{ASK_FOR_STEPS}", f"{steps}\n{ending}"


def briefly(row: Row, share: float) -> Row:
    """A model that is never asked for one word forgets how to give it."""
    brief = _BRIEF.match(row["answer"])
    if not brief or random.Random(row["row_id"]).random() >= share:
        return row
    return row | {"question": f"{row['question']}\n{ASK_FOR_BREVITY}", "answer": brief[0]}


def encoded(image: Image.Image, convention: Boxes) -> tuple[bytes, boxes.Size]:
    size, file = boxes.exported_size(image.size, convention), io.BytesIO()
    image.resize(size, Image.Resampling.BICUBIC).save(file, "JPEG", quality=JPEG_QUALITY)
    return file.getvalue(), size


def for_export(row: Row, upright: boxes.Size, exported: boxes.Size, convention: Boxes) -> Row:
    """With its text made inert, and its boxes in the convention."""
    row = row | {key: inert(row[key]) for key in TEXT_COLUMNS if row.get(key)}
    if citations := row.get("citations"):
        new = [boxes.converted(one["box"], upright, exported, convention) for one in citations]
        old = [tuple(map(round, one["box"])) for one in citations]
        row["rationale"] = boxes.rewritten(row["rationale"], dict(zip(old, new, strict=True)))
        row["citations"] = [
            {"phrase": inert(one["phrase"]), "box": box}
            for one, box in zip(citations, new, strict=True)
        ]
    return row
