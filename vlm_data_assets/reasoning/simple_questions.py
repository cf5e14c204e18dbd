"""Reads what a simple spatial question asks: a measure of one object, or of two."""

import re
from dataclasses import dataclass

from vlm_data_assets.errors import Unusable
from vlm_data_assets.spatial.question_types import RELATIONS

SLOT = "@"
# Tried in this order, since "wider from left to right" is about width.
RELATION_WORDS = {
    "tall": r"taller|(?:more|greater)(?: in)? height|higher from",
    "short": r"shorter|less tall|(?:less|smaller)(?: in)? height",
    "wide": r"wider|broader|(?:more|greater)(?: in)? width",
    "thin": r"narrower|thinner|slimmer|less wide|(?:less|smaller)(?: in)? width",
    "big": r"bigger|larger|greater in size",
    "small": r"smaller|less in size",
    "left": r"left",
    "right": r"right",
    "above": r"above|higher",
    "below": r"below|lower|under|beneath",
    "front": r"in front|closer|nearer|foreground|less (?:far|distant)",
    "behind": r"behind|f[au]rther|background|more distant|deeper",
}
LENGTHS = {
    1: {
        "level": r"ground|floor|elevation",
        "width": r"wid(?:e|th)|across|breadth|left-to-right",
        "height": r"tall|height|how high|bottom to top",
        "range": rf"(?:from|between) the (?:camera|viewer)"
        rf"|how far away (?:is|are) (?:the )?{SLOT}\W*$",
    },
    2: {
        "horizontal_distance": r"horizontal|ignoring height|plan of|from above|along the ground",
        "vertical_distance": r"vertical|up or down|in level",
        "gap": r"gap|space|clearance|nearest points|how close|(?:shortest|smallest) distance",
        "distance": r"how far|distance|apart",
    },
}
_ASKS_LENGTH = re.compile(r"\bhow (?:far|much|close|big|wide|tall|high|many)\b|distance|\bgap\b")
# Between two objects, "closer" and "farther" compare only their distance from the camera.
_FROM_AN_OBJECT = re.compile(rf"(?:(?:closer|nearer) to|rther (?:away )?from) (?:the )?{SLOT}")

_NO_RELATION = r"left to right|from above|f[au]rther(?= (?:to the )?(?:left|right|up|down))"


@dataclass(frozen=True)
class Asked:
    measure: str
    sign: int = 0  # of the relation that it names
    wants_length: bool = False
    yes_or_no: bool = False
    reversed: bool = False  # It names the second object first: "Compared with B, is A...".


def _relations(form: str) -> list[tuple[str, int]]:
    form = re.sub(
        _NO_RELATION,
        "",
        form,
    )
    named = [name for name, words in RELATION_WORDS.items() if re.search(rf"\b(?:{words})\b", form)]
    signs = {
        name: (m, s) for m, pair in RELATIONS.items() for name, s in zip(pair, (-1, 1), strict=True)
    }
    return [signs[name] for name in named if signs[name][0] == signs[named[0]][0]]


def read_question(form: str, objects: int) -> Asked:
    """`form` is the question in lower case, with SLOT for each object."""
    relations = _relations(form) if objects == 2 else []
    if relations and not _FROM_AN_OBJECT.search(form):
        (measure, sign), length = relations[0], bool(_ASKS_LENGTH.search(form))
        plain = len(relations) == 1 and not (length or re.search(r"\bwhich\b", form))
        turned = form.startswith(("compared with", "compared to", "relative to"))
        return Asked(measure, sign, length, plain, turned)
    for measure, words in LENGTHS.get(objects, {}).items():
        comparing = objects == 1 and re.search(r"\bthan\b|\bor\b", form)
        if not (relations or comparing) and re.search(rf"\b(?:{words})", form):
            return Asked(measure, wants_length=True)
    raise Unusable("that is no simple question about the size or place of one or two objects")
