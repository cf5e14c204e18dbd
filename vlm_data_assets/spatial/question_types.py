"""SpatialVLM's 43 question types and the distance from the camera, as one table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QuestionType:
    name: str
    family: str
    measure: str
    objects: int = 2
    relation: str | None = None  # its key in the wordings
    sign: int = 0  # the claim's sign when A stands in that relation to B


# For each compared measure, the relation of the lesser object and that of the greater.
RELATIONS = {
    "lateral": ("left", "right"),
    "level": ("below", "above"),
    "range": ("front", "behind"),
    "height": ("short", "tall"),
    "width": ("thin", "wide"),
    "size": ("small", "big"),
}
ESTIMATES = {
    "distance": ("distance", 2),
    "gap": ("gap", 2),
    "height": ("height", 1),
    "width": ("width", 1),
    "elevation": ("level", 1),
    "camera_distance": ("range", 1),
    "vertical_distance": ("vertical_distance", 2),
    "horizontal_distance": ("horizontal_distance", 2),
}
_WITH_DIFFERENCE = ("lateral", "level", "range")

QUESTION_TYPES = (
    *(
        QuestionType(f"{relation}_{family}", family, measure, 2, relation, sign)
        for family in ("predicate", "choice", "difference")
        for measure, relations in RELATIONS.items()
        for relation, sign in zip(relations, (-1, 1), strict=True)
        if family != "difference" or measure in _WITH_DIFFERENCE
    ),
    *(
        QuestionType(f"{lesser}_{greater}_classify", "classify", measure)
        for measure, (lesser, greater) in RELATIONS.items()
    ),
    *(
        QuestionType(f"{name}_estimate", "estimate", measure, objects)
        for name, (measure, objects) in ESTIMATES.items()
    ),
)
