"""What a benchmark's reader gives: questions, and the way to grade an answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vlm_data_assets.settings.endpoint import Endpoint

# What one answer adds to the totals. Every metric is a function of these sums.
Counts = Mapping[str, float]
UNPARSEABLE = "unparseable"
ASK_FOR_BREVITY = "Answer the question using a single word or phrase."


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    photo: str  # as the benchmark names it
    question: str
    truth: Any  # JSON values
    groups: tuple[str, ...] = ()  # the parts of the benchmark that it counts toward
    aliases: tuple[str, ...] = ()  # other ids that saved answers give it
    scene: str = ""  # where several files show one scene, they are sampled together
    source: str | None = None  # the photo's file, once it is found
    boxes: tuple[Sequence[float], ...] = ()  # regions to draw, as shares of the photo's sides
    describes: bool = False  # It asks for a description, so it gets no hint to be brief.

    @property
    def unit(self) -> str:
        return self.scene or self.photo


@dataclass(frozen=True)
class Questions:
    items: list[Item]
    grade: Callable[..., Counts]  # takes an item and an answer
    # For what depends on the sample, such as its balance.
    settle: Callable[[list[Item]], list[Item]] = list
    judge: Endpoint | None = None  # With one, `grade` takes its client as `judge`.
    examples: Sequence[Item] = ()  # what a linear probe is fitted to


def marked(said: object, truth: object) -> Counts:
    """`said` is None where the answer could not be parsed."""
    return {"right": said == truth, UNPARSEABLE: said is None}
