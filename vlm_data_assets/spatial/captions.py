"""captions: a phrase that picks out one object among all that are visible."""

import random
import re
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Captioner, Embedder, shares_of
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.colours import COLOURS, CONFUSED
from vlm_data_assets.spatial.naming import share_for
from vlm_data_assets.spatial.regions import crop_of
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

RIVAL_SCORE, RIVAL_SHARE = 0.25, 0.25
COLOUR_PIXELS, COLOUR_BELIEF, RIVAL_COLOUR_PIXELS = 0.45, 0.5, 0.25
NEEDLESS_COLOUR = 0.7  # The chance that an object with no rival still gets its colour.
NEARER_BY = 1.3
MAX_WORDS = 6
DESCRIPTION_LEAD = 0.03
# A description with one of these could answer a question, or is no noun phrase.
TELLING = re.compile(
    r"\b(left|right|front|behind|back|\w+ground|near\w*|far|f[au]rth\w+|clos\w+|top|bottom|upper"
    r"|lower|above|below|under|on|next|big\w*|large\w*|small\w*|little|tiny|huge|tall\w*|short\w*"
    r"|long\w*|wide\w*|thin\w*|narrow\w*|is|are|has|image|photo|this)\b"
)


@dataclass(frozen=True)
class Caption:
    text: str
    method: str
    reveals: tuple[str, ...] = ()  # measures whose answer it would give away


def rivals_of(own: Row, label: str, regions: list[Row], names: Vocabulary) -> list[Row]:
    """Every other region that a reader might take for a `label`."""
    family = names.family(label)

    def is_rival(other: Row) -> bool:
        if other["detector_label"] in family and other["detector_score"] >= RIVAL_SCORE:
            # An unsure box that mostly covers the object is a second look at it.
            return bool(
                other["detector_score"] >= 0.9 or masks.box_iou(own["box"], other["box"]) < 0.5
            )
        return share_for(other, family) >= RIVAL_SHARE

    return [other for other in regions if other is not own and is_rival(other)]


def _vector(region: Row) -> np.ndarray:
    return np.frombuffer(region["embedding"], np.float16).astype(np.float32)


def _coloured(noun: str, colour: str) -> str:
    if noun == "person":
        return f"person in {'an' if colour[0] in 'aeiou' else 'a'} {colour} top"
    return f"{colour} {noun}"


def confirmed_colour(region: Row, noun: str, embedder: Embedder) -> str | None:
    """A colour on which the pixels and the embedder agree."""
    index = int(np.argmax(region["colour_shares"]))
    if region["embedding"] is None or region["colour_shares"][index] < COLOUR_PIXELS:
        return None
    if noun == "person" and COLOURS[index] in ("brown", "orange", "pink"):
        return None  # It may be skin.
    texts = embedder.embed_texts([f"a photo of a {_coloured(noun, c)}." for c in COLOURS])
    return COLOURS[index] if shares_of(_vector(region), texts)[index] >= COLOUR_BELIEF else None


def _might_be(colour: str, region: Row) -> bool:
    shares = dict(zip(COLOURS, region["colour_shares"], strict=True))
    near = shares[colour] + 0.4 * sum(shares[other] for other in CONFUSED[colour])
    return bool(near >= RIVAL_COLOUR_PIXELS)


def _side(own: Row, rivals: list[Row], axis: int) -> int:
    """-1 or 1 where the object lies clearly before or after all its rivals along an axis."""
    low, high = own["box"][axis::2]
    spans = [rival["box"][axis::2] for rival in rivals]
    for way in (-1, 1):
        if all(
            way * (low + high - start - end) > 0.6 * (high - low + end - start)
            for start, end in spans
        ):
            return way
    return 0


def _is_nearest(own: Row, rivals: list[Row]) -> bool:
    """Of like things on the ground, the nearest is both the tallest in view and the lowest."""
    _, top, _, bottom = own["box"]
    return all(
        bottom - top > NEARER_BY * (end - start) and bottom > end + 0.1 * (bottom - top)
        for _, start, _, end in (rival["box"] for rival in rivals)
    )


def placed(
    phrase: str, own: Row, rivals: list[Row], stands: bool, all_seen: bool
) -> Caption | None:
    """Tells look-alikes apart by place. Among many, only where none can have been missed."""
    side = {-1: "left", 1: "right"}.get(_side(own, rivals, 0))
    if side and len(rivals) == 1:
        return Caption(f"the {phrase} on the {side}", "place", ("lateral",))
    if stands and _is_nearest(own, rivals):
        return Caption(f"the nearest {phrase}", "place", ("range",))
    if side and all_seen:
        return Caption(f"the {side}most {phrase}", "place", ("lateral",))
    if not stands and len(rivals) == 1 and (way := _side(own, rivals, 1)):
        word = "upper" if way < 0 else "lower"
        return Caption(f"the {word} {phrase}", "place", ("level", "range"))
    return None


def described(
    reply: str, noun: str, own: Row, rivals: list[Row], embedder: Embedder
) -> Caption | None:
    """A captioner's phrase, if it fits this object better than its bare name, and than any rival."""
    phrase = re.sub(r"^(an?|the) ", "", reply.lower().strip(' ."'))
    if not re.fullmatch(rf"([a-z-]+ )*{re.escape(noun)}( [a-z-]+)*", phrase):
        return None
    if phrase == noun or len(phrase.split()) > MAX_WORDS or TELLING.search(phrase):
        return None
    if any(not _might_be(word, own) for word in phrase.split() if word in COLOURS):
        return None
    text, bare = embedder.embed_texts([f"a photo of a {phrase}.", f"a photo of a {noun}."])
    fit = text @ _vector(own)
    if fit > bare @ _vector(own) and all(
        fit > text @ _vector(r) + DESCRIPTION_LEAD for r in rivals
    ):
        return Caption(f"the {phrase}", "captioner")
    return None


@dataclass(frozen=True)
class Writer:
    names: Vocabulary
    embedder: Embedder
    captioner: Captioner | None
    seed: int

    def caption(self, photo: Photo, found: Row) -> Caption | None:
        rng = random.Random(photo.seed(self.seed, found["object_id"]))
        own, label = photo.by("regions", "region_id")[found["object_id"]], found["label"]
        kind, noun = self.names.kind(label), self.names.said(label)
        rivals = rivals_of(own, label, photo["regions"], self.names)
        colour = None
        if (noun == "person" or not kind.plain) and (rivals or rng.random() < NEEDLESS_COLOUR):
            colour = confirmed_colour(own, noun, self.embedder)
        alike = [rival for rival in rivals if _might_be(colour, rival)] if colour else rivals
        phrase = _coloured(noun, colour) if colour else noun
        if not alike:
            return Caption(f"the {phrase}", "colour" if colour else "name")
        if self.captioner and all(region["embedding"] for region in (own, *rivals)):
            crop = crop_of(photo.pixels, masks.decode(own["working_mask"], photo.working_shape))
            reply = self.captioner.describe(crop, noun, rng.randint(2, MAX_WORDS))
            if caption := described(reply, noun, own, rivals, self.embedder):
                return caption
        stands, all_seen = kind.height is not None, found["named_by"] != "embedder"
        return placed(noun, own, rivals, stands, all_seen) or (
            placed(phrase, own, alike, stands, False) if colour and noun != "person" else None
        )

    def write(self, photo: Photo) -> None:
        captions = [(found, self.caption(photo, found)) for found in photo["objects"]]
        texts = [caption.text for _, caption in captions if caption]
        rows = []
        for found, caption in captions:
            if caption is None or texts.count(caption.text) > 1:
                photo.drop("object", "no caption tells it from its look-alikes")
                continue
            plural = self.names.kind(found["label"]).plural
            own = {"object_id": found["object_id"], "caption": caption.text, "plural": plural}
            rows.append(own | {"method": caption.method, "reveals": list(caption.reveals)})
        photo.keep(rows, "every object is ambiguous")
