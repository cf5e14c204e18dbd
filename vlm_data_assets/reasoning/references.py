"""Finds which of a photo's captioned objects a text refers to."""

import re
from dataclasses import dataclass

from vlm_data_assets.errors import Unusable
from vlm_data_assets.grounding.lexicon import Lexicon
from vlm_data_assets.grounding.mentions import Mention, find_mentions
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.spatial.captions import might_be


@dataclass(frozen=True)
class Reference:
    object_id: int
    start: int
    end: int


def _by_name(mention: Mention, name: str, photo: Photo) -> int:
    """The one object with that label, and that colour if one is said."""
    captions, regions = photo.by("captions"), photo.by("regions", "region_id")
    ids = [one["object_id"] for one in photo["objects"] if one["label"] == mention.label]
    ids = [i for i in ids if all(might_be(c, regions[i]) for c in mention.colours)]
    if not ids:
        raise Unusable(f"{name} was not found")
    # A caption by place means that it has look-alikes. A bare name still means the foremost.
    own = captions.get(ids[0])
    if len(ids) > 1 or not own or own["method"] == "place":
        raise Unusable(f"{name} could mean several things")
    return int(ids[0])


def references(text: str, photo: Photo, words: Lexicon) -> list[Reference]:
    """In the order of the text. An object's whole caption comes before a bare name."""
    found: list[Reference] = []

    def is_free(start: int, end: int) -> bool:
        return all(end <= one.start or one.end <= start for one in found)

    for own in sorted(photo["captions"], key=lambda one: -len(one["caption"])):
        for match in re.finditer(rf"(?i)\b{re.escape(own['caption'])}\b", text):
            if is_free(*match.span()):
                found.append(Reference(own["object_id"], *match.span()))
    for one in find_mentions(text, words):
        if one.firm and is_free(one.start, one.end):
            start = one.lead if one.colours else one.start
            found.append(Reference(_by_name(one, text[start : one.end], photo), start, one.end))
    return sorted(found, key=lambda one: one.start)
