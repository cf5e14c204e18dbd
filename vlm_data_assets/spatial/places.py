"""Tells look-alikes apart by their place. Boxes are shares of the photo."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

APART = 0.25  # of two boxes' joint width, between their centres
NEARER_BY, LARGER_BY, FAR_BEHIND = 1.2, 1.5, 1.8  # in length
# For each part of the photo: where the object's centre must be, and where a rival's would compete.
MIDDLE = "in the middle"
ZONES = {
    "on the left": ((0.0, 0.4), (0.0, 0.52)),
    "on the right": ((0.6, 1.0), (0.48, 1.0)),
    MIDDLE: ((0.38, 0.62), (0.3, 0.7)),
}
FOREMOST = "nearest ", "largest ", "most prominent "
ORDINALS = {1: "second", 2: "third"}
SIDEWAYS, DEPTH, SIZES = ("lateral",), ("range",), ("height", "width", "size")
_SIDES, _ENDS = ((-1, "left"), (1, "right")), ((-1, "top"), (1, "bottom"))

Phrase = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Caption:
    text: str
    method: str
    reveals: tuple[str, ...] = ()  # measures whose comparison it would give away


@dataclass(frozen=True)
class Rivals:
    boxes: np.ndarray  # (n, 4)
    sure: np.ndarray  # (n,): named objects of the same label. Only these may be counted past.
    stand: bool  # Such things rest on the ground.
    all_seen: bool  # False for those of one colour, since a reader may judge a colour otherwise.


def _order(box: np.ndarray, others: np.ndarray, axis: int) -> np.ndarray:
    """For each other box: 1 where `box` lies clearly after it along an axis, -1 before, else 0."""
    (low, high), (starts, ends) = box[axis::2], others[:, axis::2].T
    leads = (low + high - starts - ends) / 2 / (high - low + ends - starts)
    return np.asarray(np.sign(leads) * (np.abs(leads) > APART))


def _length(boxes: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.prod(boxes[..., 2:] - boxes[..., :2], axis=-1)))


def _is_nearer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of like things on the ground, the nearer is lower in view, and much larger or far lower."""
    lower, larger = (a[..., 3] - b[..., 3]) / (a[..., 3] - a[..., 1]), _length(a) / _length(b)
    # What covers the foot of another stands before it, and not on a lower shelf.
    covers = (np.minimum(a[..., 2:], b[..., 2:]) > np.maximum(a[..., :2], b[..., :2])).all(axis=-1)
    least = np.where(covers, 1 / NEARER_BY, 1)
    return np.asarray((lower > 0.05) & (larger > NEARER_BY) | (lower > 0.4) & (larger > least))


def _rank(before: np.ndarray, after: np.ndarray, rivals: Rivals) -> int | None:
    """How many rivals come before the object, if the order is clear and each of those is sure."""
    return int(before.sum()) if (before | after).all() and rivals.sure[before].all() else None


def _is_countable(box: np.ndarray, rivals: Rivals, side: str) -> bool:
    """A reader who counts in from a side may overlook what is much smaller."""
    passed = rivals.boxes[_order(box, rivals.boxes, 0) == (1 if side == "left" else -1)]
    return bool((LARGER_BY * _length(passed) > _length(box)).all())


def _lean(zone: str) -> tuple[str, ...]:
    return () if zone == MIDDLE else SIDEWAYS


def _in_corner(noun: str, box: np.ndarray, rivals: Rivals) -> Iterator[Phrase]:
    """For what lies beyond each rival one way or the other, and behind none."""
    across, down = _order(box, rivals.boxes, 0), _order(box, rivals.boxes, 1)
    for (x, side), (y, end) in itertools.product(_SIDES, _ENDS):
        is_extreme = (x * across >= 0) & (y * down >= 0) & (x * across + y * down > 0)
        rightward, downward = (box[:2] + box[2:]) / 2 - 0.5
        if is_extreme.all() and x * rightward > 0 and y * downward > -0.1:
            yield f"{end} {side} {noun}", (*SIDEWAYS, "level", *DEPTH)


def _in_foreground(noun: str, box: np.ndarray, rivals: Rivals) -> Iterator[Phrase]:
    """For one of a few that stand well before a crowd."""
    behind = _is_nearer(box, rivals.boxes) & (_length(box) > FAR_BEHIND * _length(rivals.boxes))
    peers = rivals.boxes[~behind]
    if not (behind.any() and len(peers) and rivals.sure[~behind].all()):
        return
    order = _order(box, peers, 0)
    if _is_nearer(peers, box).any() or not order.all():
        return
    if abs(order.sum()) == len(order):
        side = "left" if order[0] < 0 else "right"
        yield f"{side}most {noun} in the foreground", (*SIDEWAYS, *DEPTH)
    elif len(order) == 2:
        yield f"middle {noun} in the foreground", DEPTH


def _of_two(noun: str, box: np.ndarray, rivals: Rivals) -> Iterator[Phrase]:
    (side,), (level,), (rival,) = (
        _order(box, rivals.boxes, 0),
        _order(box, rivals.boxes, 1),
        rivals.boxes,
    )
    # Where the rival may be no such thing, "on the left" must hold of the photo itself.
    if side and (rivals.sure[0] or side * (box[::2].mean() - 0.5) > 0.1):
        yield f"{noun} on the {'left' if side < 0 else 'right'}", SIDEWAYS
    if not rivals.sure[0]:
        return
    if rivals.stand and _is_nearer(box, rival):
        yield f"nearer {noun}", DEPTH
    if rivals.stand and _is_nearer(rival, box):
        yield f"farther {noun}", DEPTH
    if not rivals.stand and level:
        yield f"{'upper' if level < 0 else 'lower'} {noun}", ("level", *DEPTH)


def _of_many(noun: str, box: np.ndarray, rivals: Rivals) -> Iterator[Phrase]:
    nearer, farther = _is_nearer(rivals.boxes, box), _is_nearer(box, rivals.boxes)
    order = _order(box, rivals.boxes, 0)
    by_depth = _rank(nearer, farther, rivals) if rivals.stand else None
    from_side = {
        "left": _rank(order > 0, order < 0, rivals),
        "right": _rank(order < 0, order > 0, rivals),
    }
    ranks = sorted((n, side) for side, n in from_side.items() if n is not None and rivals.all_seen)
    if by_depth == 0:
        yield f"nearest {noun}", DEPTH
    if ranks and ranks[0][0] == 0:
        yield f"{ranks[0][1]}most {noun}", SIDEWAYS
    if not rivals.stand and (_length(box) > LARGER_BY * _length(rivals.boxes)).all():
        yield f"largest {noun}", SIZES
    levels = _order(box, rivals.boxes, 1)
    if not rivals.stand and rivals.all_seen and abs(levels.sum()) == len(levels):
        yield f"{'top' if levels[0] < 0 else 'bottom'}most {noun}", ("level", *DEPTH)
    centres = rivals.boxes[:, ::2].mean(axis=1)
    for zone, (own, contested) in ZONES.items():
        if own[0] <= box[::2].mean() <= own[1]:
            competing = (centres >= contested[0]) & (centres <= contested[1])
            if not competing.any():
                yield f"{noun} {zone}", _lean(zone)
            elif rivals.stand and rivals.all_seen and farther[competing].all():
                yield f"nearest {noun} {zone}", (*_lean(zone), *DEPTH)
    if by_depth == 1:
        yield f"second nearest {noun}", DEPTH
    if ranks and ranks[0][0] in ORDINALS and _is_countable(box, rivals, ranks[0][1]):
        yield f"{ORDINALS[ranks[0][0]]} {noun} from the {ranks[0][1]}", SIDEWAYS
    if rivals.all_seen:
        yield from (_in_foreground if rivals.stand else _in_corner)(noun, box, rivals)
    if rivals.stand and (_length(box) > FAR_BEHIND * _length(rivals.boxes)).all():
        yield f"most prominent {noun}", (*DEPTH, *SIZES)


def places(noun: str, box: np.ndarray, rivals: Rivals) -> list[Caption]:
    """The phrases that fit this object and none of its rivals, the plainest first."""
    pair = _of_two(noun, box, rivals) if len(rivals.boxes) == 1 else ()
    phrases = (*pair, *_of_many(noun, box, rivals))
    method = "foremost" if phrases and phrases[0][0].removesuffix(noun) in FOREMOST else "place"
    return [Caption(f"the {text}", method, reveals) for text, reveals in phrases]
