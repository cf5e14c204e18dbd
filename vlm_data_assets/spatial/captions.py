"""captions: a phrase that picks out one object among all that are visible."""

import random
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.geometry import masks
from vlm_data_assets.models.roles import Captioner, Embedder, shares_of
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.colours import COLOURS, CONFUSED
from vlm_data_assets.spatial.hints import least_telling
from vlm_data_assets.spatial.places import Caption, Rivals, places
from vlm_data_assets.spatial.regions import crop_of
from vlm_data_assets.spatial.rivals import rivals_of
from vlm_data_assets.spatial.vocabulary import Vocabulary
from vlm_data_assets.store.schemas import Row

COLOUR_AGREEMENTS = ((0.45, 0.5), (0.33, 0.85))  # (share of the pixels, the embedder's belief)
RIVAL_COLOUR_PIXELS = 0.25
NEEDLESS_COLOUR = 0.7  # The chance that an object with no rival still gets its colour.
MAX_WORDS = 6
DESCRIPTION_LEAD = 0.03
# A description with one of these could answer a question, or is no noun phrase.
TELLING = re.compile(
    r"\b(left|right|front|behind|back|\w+ground|near\w*|far|f[au]rth\w+|clos\w+|top|bottom|upper"
    r"|lower|above|below|under|on|next|big\w*|large\w*|small\w*|little|tiny|huge|tall\w*|short\w*"
    r"|long\w*|wide\w*|thin\w*|narrow\w*|is|are|has|image|photo|this)\b"
)


def _vector(region: Row) -> np.ndarray:
    return np.frombuffer(region["embedding"], np.float16).astype(np.float32)


def _coloured(noun: str, colour: str) -> str:
    if noun == "person":
        return f"person in {'an' if colour[0] in 'aeiou' else 'a'} {colour} top"
    return f"{colour} {noun}"


def confirmed_colour(region: Row, noun: str, embedder: Embedder) -> str | None:
    """A colour on which the pixels and the embedder agree."""
    index = int(np.argmax(region["colour_shares"]))
    if region["embedding"] is None:
        return None
    if noun == "person" and COLOURS[index] in ("brown", "orange", "pink"):
        return None  # It may be skin.
    texts = embedder.embed_texts([f"a photo of a {_coloured(noun, c)}." for c in COLOURS])
    seen, belief = region["colour_shares"][index], shares_of(_vector(region), texts)[index]
    agreed = any(seen >= pixels and belief >= needed for pixels, needed in COLOUR_AGREEMENTS)
    return COLOURS[index] if agreed else None


def might_be(colour: str, region: Row) -> bool:
    if region["colour_shares"] is None:
        return True
    shares = dict(zip(COLOURS, region["colour_shares"], strict=True))
    near = shares[colour] + 0.4 * sum(shares[other] for other in CONFUSED[colour])
    return bool(near >= RIVAL_COLOUR_PIXELS)


def described(
    reply: str, noun: str, own: Row, rivals: list[Row], embedder: Embedder
) -> Caption | None:
    """A captioner's phrase, if it fits this object better than its name does, and no rival."""
    shape = rf"(?:an? |the )?((?:[a-z-]+ )*?{re.escape(noun)}\b(?: with(?: [a-z-]+)+(?=[,.]))?)"
    if not (match := re.match(shape, reply.lower())):
        return None
    phrase = match[1]
    if phrase == noun or len(phrase.split()) > MAX_WORDS or TELLING.search(phrase):
        return None
    if any(not might_be(word, own) for word in phrase.split() if word in COLOURS):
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

    def options(self, photo: Photo, found: Row) -> list[Caption]:
        """The captions that fit this object alone, the plainest first."""
        rng = random.Random(photo.seed(self.seed, found["object_id"]))
        own, label = photo.by("regions", "region_id")[found["object_id"]], found["label"]
        kind, noun = self.names.kind(label), self.names.said(label)
        rivals = rivals_of(own, label, photo, self.names)
        colour = None
        if (noun == "person" or not kind.plain) and (rivals or rng.random() < NEEDLESS_COLOUR):
            colour = confirmed_colour(own, noun, self.embedder)
        alike = [rival for rival in rivals if might_be(colour, rival)] if colour else rivals
        phrase = _coloured(noun, colour) if colour else noun
        if not alike:
            return [Caption(f"the {phrase}", "colour" if colour else "name")]
        if self.captioner and all(region["embedding"] for region in (own, *rivals)):
            crop = crop_of(photo.pixels, masks.decode(own["working_mask"], photo.working_shape))
            reply = self.captioner.describe(crop, noun, rng.randint(2, MAX_WORDS))
            if caption := described(reply, noun, own, rivals, self.embedder):
                return [caption]
        stands = self.names.stands(label)
        named = {one["object_id"] for one in photo["objects"] if one["label"] == label}
        groups = [(noun, rivals), *([(phrase, alike)] if colour and noun != "person" else [])]
        fitting = []
        for words, others in groups:
            box, *boxes = (np.array(one["box"]) / (photo.size * 2) for one in (own, *others))
            sure = np.array([one["region_id"] in named and words == noun for one in others])
            placed = places(words, box, Rivals(np.array(boxes), sure, stands, words == noun))
            fitting += [c for c in placed if words == noun or len(c.text.split()) <= MAX_WORDS]
        return fitting

    def _rows(self, photo: Photo, found: Row) -> list[Row]:
        own = {"object_id": found["object_id"], "plural": self.names.kind(found["label"]).plural}
        options = self.options(photo, found)
        return [  # The foremost stays so under any of its captions.
            own | {"caption": one.text, "method": options[0].method, "reveals": list(one.reveals)}
            for one in options
        ]

    def write(self, photo: Photo) -> None:
        options = [own for found in photo["objects"] if (own := self._rows(photo, found))]
        uses = Counter(own[0]["caption"] for own in options)
        rows = least_telling([own for own in options if uses[own[0]["caption"]] == 1])
        if lost := len(photo["objects"]) - len(rows):
            photo.drop("object", "no caption tells it from its look-alikes", count=lost)
        photo.keep(rows, "every object is ambiguous")
