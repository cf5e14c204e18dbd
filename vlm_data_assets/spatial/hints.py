"""What captions give away, and the choice of those that leave the most to ask."""

from collections import Counter

from vlm_data_assets.spatial.places import ORDINALS
from vlm_data_assets.store.schemas import Row

_UPRIGHT_WORDS = {"top", "bottom", "topmost", "bottommost", "upper", "lower"}
_TELLING_WORDS = {
    "lateral": {"left", "right", "leftmost", "rightmost", "middle", *ORDINALS.values()},
    "range": {"nearer", "nearest", "farther", "foreground", *ORDINALS.values(), *_UPRIGHT_WORDS},
    "level": _UPRIGHT_WORDS,
}
_WEIGHED = (*_TELLING_WORDS, "size")


def tells(measure: str, captions: list[Row]) -> bool:
    """Whether captions hint at a comparison. "The nearest car" and "the nearest bus" do not."""
    told = [measure in one["reveals"] for one in captions]
    if not all(told):
        return any(told)
    words = _TELLING_WORDS.get(measure, set())
    a, b = (set(one["caption"].split()) for one in (captions[0], captions[-1]))
    # "The nearest car" is nearer than "the nearest white car".
    return a <= b or b <= a or a & words != b & words


def _is_counted(caption: Row) -> bool:
    return any(word in ORDINALS.values() for word in caption["caption"].split())


def least_telling(options: list[list[Row]]) -> list[Row]:
    """A caption for each object: its first, unless another gives fewer comparisons away."""
    chosen = [own[0] for own in options]
    uses = Counter(text for own in options for text in {one["caption"] for one in own})
    for index, (first, *rest) in enumerate(options):
        # One missed look-alike makes a count wrong, so none is taken up by choice.
        rest = [one for one in rest if uses[one["caption"]] == 1 and not _is_counted(one)]
        others = chosen[:index] + chosen[index + 1 :]
        chosen[index] = min((first, *rest), key=lambda one: _hints(one, others))
    return chosen


def _hints(caption: Row, others: list[Row]) -> int:
    return sum(tells(measure, [caption, other]) for other in others for measure in _WEIGHED)
