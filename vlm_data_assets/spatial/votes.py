"""Settles a region's name from the detector's, the proposer's and the embedder's views of it."""

from collections.abc import Collection

from vlm_data_assets.errors import Unusable
from vlm_data_assets.spatial.vocabulary import BACKGROUND, Vocabulary
from vlm_data_assets.store.schemas import Row

# The surer one model is, the less is asked of the others.
# (detector's score, embedder's share, area)
AGREEMENTS = ((0.995, 0.0, 0.0), (0.99, 0.05, 0.0), (0.97, 0.9, 0.0), (0.85, 0.9, 0.015))
# (detector's score, proposer's score, embedder's share)
SECONDED = (
    (0.995, 0.0, 0.0),
    (0.99, 0.0, 0.5),
    (0.97, 0.25, 0.0),
    (0.95, 0.15, 0.5),
    (0.9, 0.25, 0.3),
    (0.7, 0.3, 0.9),
)
SURE_PERSON = 0.98  # The detector's best class is the worst of the other two, which see clothes.
# (proposer's score, embedder's share), for a name that the detector lacks
UNDETECTED = ((0.35, 0.3), (0.3, 0.6), (0.25, 0.8), (0.18, 0.9))
PROPOSED_SCORE = 0.18
NEAR_BEST = 0.7  # of the proposer's best score for a box, for another name to count
SURE_SHARE, CERTAIN_SHARE = 0.8, 0.95
MIN_MASK_QUALITY_UNDETECTED = 0.75
BY_DETECTOR = "detector and embedder"


def share_for(region: Row, labels: Collection[str]) -> float:
    return float(sum(one["share"] for one in region["guesses"] or () if one["label"] in labels))


def proposed_as(region: Row, labels: Collection[str]) -> float:
    """The proposer's score for any of `labels`, or 0 where it much prefers another."""
    found = region["proposed"]
    score = max((one["score"] for one in found if one["label"] in labels), default=0.0)
    return float(score) if found and score >= NEAR_BEST * found[0]["score"] else 0.0


def could_be_named(score: float, area: float, share: float = 1.0) -> bool:
    """Whether a detection stands, if the embedder gives its label `share`."""
    return any(
        score >= least and share >= needed and area >= size for least, needed, size in AGREEMENTS
    )


def _detection_stands(region: Row, area: float, share: float) -> bool:
    label, score = region["detector_label"], region["detector_score"] or 0
    if label == "person" and score >= SURE_PERSON:
        return True
    is_proposed = any(one["label"] == label for one in region["proposed"])
    return (is_proposed and could_be_named(score, area, share)) or any(
        score >= least and proposed_as(region, [label]) >= second and share >= needed
        for least, second, needed in SECONDED
    )


def is_promising(region: Row, area: float, detectable: set[str], names: Vocabulary) -> bool:
    """Whether the embedder's view is likely to give the region a name."""
    if region["given"] or _detection_stands(region, area, 1.0) or proposed_as(region, names.own):
        return True
    undetectable = {one["label"] for one in region["proposed"]} - detectable - {BACKGROUND}
    is_whole = region["mask_quality"] >= MIN_MASK_QUALITY_UNDETECTED
    return is_whole and proposed_as(region, undetectable) > 0


def _undetected_name(region: Row, names: Vocabulary) -> tuple[str, float] | None:
    """A name that the detector lacks, and the embedder's share for it.

    Where the detector knows a name and withholds it, the other two are seldom right.
    """
    if not region["proposed"] or region["mask_quality"] < MIN_MASK_QUALITY_UNDETECTED:
        return None
    best = region["guesses"][0]
    is_certain = best["share"] >= CERTAIN_SHARE and not best["detectable"]
    if is_certain and proposed_as(region, {best["label"]} - {BACKGROUND}):
        return best["label"], best["share"]
    label, score = region["proposed"][0]["label"], region["proposed"][0]["score"]
    family = [one for one in region["guesses"] if one["label"] in names.family(label)]
    unknown = [one["label"] for one in family if not one["detectable"]]
    share = share_for(region, unknown)
    if label == BACKGROUND or label not in unknown:
        return None
    if share < SURE_SHARE and len(unknown) < len(family):
        return None  # It may be a car, say, rather than a van.
    if not any(score >= least and share >= needed for least, needed in UNDETECTED):
        return None
    return (label if unknown[0] == label else names.kind(label).general or label), share


def _is_disputed(region: Row, names: Vocabulary) -> bool:
    """Whether both other models prefer one other name, or the embedder is sure of a look-alike."""
    label, guess = region["detector_label"], region["guesses"][0]
    if guess["label"] in (label, BACKGROUND):
        return False
    is_seconded = any(one["label"] == guess["label"] for one in region["proposed"][:1])
    return is_seconded or (guess["label"] in names.family(label) and guess["share"] >= SURE_SHARE)


def name_of(region: Row, names: Vocabulary, area: float) -> tuple[str, str, float]:
    """The label, who gave it, and how sure they are. `area` is the box's share of the photo."""
    label, score = region["detector_label"], region["detector_score"] or 0.0
    if region["ignored"]:
        raise Unusable("under the ignore mask")
    if region["given"] and score == 1:
        return label, "user", 1.0
    if region["guesses"] is None:
        raise Unusable("too small, unsure or crowded out")
    best = region["guesses"][0]
    if best["label"] in names.own and best["share"] >= SURE_SHARE:
        return best["label"], "embedder", best["share"]
    if undetected := _undetected_name(region, names):
        return undetected[0], "proposer and embedder", undetected[1]
    if _detection_stands(region, area, share_for(region, [label])):
        if _is_disputed(region, names):
            raise Unusable("the models disagree on the name")
        return label, BY_DETECTOR, score
    raise Unusable("name not confirmed")
