"""Expands the wordings file into each question type's lists of sentences."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from vlm_data_assets.documents import Strict, read_document
from vlm_data_assets.errors import RunError
from vlm_data_assets.spatial.question_types import QUESTION_TYPES, RELATIONS, QuestionType

WORDINGS_FILE = Path(__file__).parent / "data" / "wordings.yaml"
AGREEMENT = {
    False: {"is": "is", "does": "does", "it": "it", "s": "s"},
    True: {"is": "are", "does": "do", "it": "they", "s": ""},
}
SLOTS = {"A", "B", "length", "is_B", *AGREEMENT[False]}
_PHRASE = re.compile(r"\[(not )?(\w+)\]")

Phrases = dict[str, list[str]]


class _Family(Strict):
    questions: list[str]
    answers: list[str] = []
    agree: list[str] = []
    disagree: list[str] = []
    ties: list[str] = []
    quantities: list[str] = []
    measured: Phrases = {}


class _File(Strict):
    relations: dict[str, Phrases]
    predicate: _Family
    choice: _Family
    classify: _Family
    difference: _Family
    lengths: list[str]
    asking: list[str] = Field(min_length=1)
    estimates: dict[str, _Family]


@dataclass(frozen=True)
class Wordings:
    questions: list[str]
    # By the sign that the answer claims; under None, for a length or a choice.
    answers: dict[int | None, list[str]] = field(default_factory=dict)


def _expand(frames: list[str], own: Phrases, opposite: Phrases | None = None) -> list[str]:
    sentences = []
    for frame in frames:
        pieces = _PHRASE.split(frame)
        lists = [
            ((opposite or {}) if negated else own).get(kind, [])
            for negated, kind in zip(pieces[1::3], pieces[2::3], strict=True)
        ]
        for phrases in zip(*lists, strict=False) if lists else [()]:
            joined = zip(pieces[::3], (*phrases, ""), strict=True)
            sentences.append("".join(text + phrase for text, phrase in joined))
    return sentences


def _wordings(kind: QuestionType, file: _File) -> Wordings:
    if kind.family == "estimate":
        estimate = file.estimates[kind.name.removesuffix("_estimate")]
        asked = _expand(file.asking, {"quantity": estimate.quantities})
        return Wordings(estimate.questions + asked, {None: file.lengths + estimate.answers})
    family: _Family = getattr(file, kind.family)
    lesser, greater = (file.relations[name] for name in RELATIONS[kind.measure])
    own, opposite = (lesser, greater) if kind.sign < 0 else (greater, lesser)
    questions = _expand(family.questions, own, opposite)
    match kind.family:
        case "predicate":
            yes, no = (_expand(frames, own, opposite) for frames in (family.agree, family.disagree))
            return Wordings(questions, {kind.sign: yes, -kind.sign: no})
        case "choice":
            return Wordings(questions, {None: _expand(family.answers, own)})
        case "classify":
            answers: dict[int | None, list[str]] = {
                -1: _expand(family.answers, lesser),
                1: _expand(family.answers, greater),
            }
            if ties := _expand(family.ties, own):
                answers[0] = ties
            return Wordings(questions + _expand(family.questions, opposite, own), answers)
    notes = [f" {note}" for note in family.measured.get(kind.measure, [])] or [""]
    questions = [question + note for question in questions for note in notes]
    return Wordings(questions, {None: file.lengths + _expand(family.answers, own)})


def _has(file: _File, kind: QuestionType) -> bool:
    """An estimate that the file leaves out is not asked."""
    return kind.family != "estimate" or kind.name.removesuffix("_estimate") in file.estimates


def load_wordings(path: Path) -> dict[str, Wordings]:
    file = read_document(path, _File)
    try:
        table = {kind.name: _wordings(kind, file) for kind in QUESTION_TYPES if _has(file, kind)}
    except KeyError as error:
        raise RunError(f"{path} has no entry for {error}.") from error
    for name, wordings in table.items():
        for sentences in (wordings.questions, *wordings.answers.values()):
            if not sentences:
                raise RunError(f"{path} leaves {name} without a question or an answer.")
            for sentence in sentences:
                rest = re.sub(r"\{(\w+)\}", lambda m: "" if m[1] in SLOTS else m[0], sentence)
                if "{" in rest or "}" in rest:
                    raise RunError(f"In {path}: unknown slot in {sentence!r}")
    return table


def fill(wording: str, slots: dict[str, str]) -> str:
    text = wording.format_map(slots)
    return text[0].upper() + text[1:]
