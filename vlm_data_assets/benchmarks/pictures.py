"""A benchmark's photo: as a model is shown it, and as copies of it are known."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import diskcache
import numpy as np
from PIL import ImageDraw

from vlm_data_assets.errors import Unusable
from vlm_data_assets.files import cache_folder
from vlm_data_assets.photos import copies
from vlm_data_assets.photos.decode import decode
from vlm_data_assets.photos.ingest import WORKING_PIXELS
from vlm_data_assets.photos.sources import image_id, open_file

SHOWN_PIXELS = WORKING_PIXELS  # as in training sets, so that a box in pixels means the same
REGION_COLOURS = ("red", "blue", "lime", "magenta")


class Fingerprint(NamedTuple):
    image_id: str
    signature: bytes


def shown(source: str, boxes: Sequence[Sequence[float]] = ()) -> np.ndarray:
    with open_file(source) as file:
        image = decode(file, SHOWN_PIXELS, any_shape=True).image
    pen, size = ImageDraw.Draw(image), max(image.size) / 40
    for number, box in enumerate(boxes):
        corners = (np.clip(box, 0, 1) * (image.size * 2)).tolist()
        colour = REGION_COLOURS[number % len(REGION_COLOURS)]
        pen.rectangle(corners, outline=colour, width=round(size / 6) or 1)
        name = f"Region [{number}]"
        pen.text(corners[:2], name, "white", font_size=size, stroke_width=2, stroke_fill=colour)
    return np.asarray(image)


def fingerprints(sources: Iterable[str]) -> dict[str, Fingerprint]:
    """Of those that can be read."""

    def one(source: str) -> Fingerprint | None:
        try:
            with open_file(source) as file:
                if (signature := known.get(own := image_id(file), retry=True)) is None:
                    file.seek(0)
                    signature = copies.signature(
                        decode(file, copies.PREVIEW_PIXELS, any_shape=True).image
                    )
                    known.set(own, signature, retry=True)
        except Unusable, FileNotFoundError:
            return None
        return Fingerprint(own, signature)

    distinct = list(dict.fromkeys(sources))
    with diskcache.Cache(cache_folder() / "signatures") as known, ThreadPoolExecutor(4) as readers:
        found = zip(distinct, readers.map(one, distinct), strict=True)
        return {source: own for source, own in found if own}
