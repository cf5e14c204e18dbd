"""filtered_images: keeps photographs of real scenes, and says where each was taken."""

from collections.abc import Sequence

import numpy as np

from vlm_data_assets.models.roles import Embedder, shares_of
from vlm_data_assets.photos.record import Photo

# The paper's "close-up" label is left out: it drops table tops, which robot users bring.
SCENES = {
    "indoor": (
        "a photo taken indoors",
        "a photo of a room with furniture",
        "a photo of a cluttered garage, workshop or storeroom",
        "a photo of a kitchen or a bathroom",
        "a photo of people indoors",
        "a photo of a pet at home",
        "a photo of things standing on the floor by a wall",
        "a photo of shelves full of things",
    ),
    "tabletop": (
        "a photo of several objects on a table",
        "a photo of a robot's workspace with household objects",
        "a photo of food and dishes on a table",
        "a photo of a cluttered desk",
    ),
    "outdoor": (
        "a photo taken outdoors",
        "a photo of a street with vehicles",
        "a dashcam photo of a road",
        "a photo of people outdoors",
        "a photo of people playing a sport",
        "a photo of animals outdoors",
        "a photo of a train, a boat or an airplane",
    ),
}
NOT_SCENES = {
    "a product shot": (
        "a product on a plain white background",
        "a studio product photo from an online shop",
        "a catalogue photo of a fashion model on a white background",
    ),
    "artwork": ("a painting", "an artwork", "a sketch", "a cartoon", "a digital illustration"),
    "a graphic": ("a logo", "an icon", "a chart with axes", "a diagram"),
    "a screenshot": ("a screenshot of an app", "a screenshot of a website"),
    "a document": ("a page of text", "a scanned document"),
}


def filter_scenes(photos: Sequence[Photo], embedder: Embedder, min_score: float) -> None:
    kinds = SCENES | NOT_SCENES
    owners = np.array([kind for kind, texts in kinds.items() for _ in texts])
    texts = embedder.embed_texts([text for texts in kinds.values() for text in texts])
    vectors = embedder.embed_images([photo.pixels for photo in photos])
    for photo, vector in zip(photos, vectors, strict=True):
        shares = shares_of(vector, texts)
        by_kind = {kind: float(shares[owners == kind].sum()) for kind in kinds}
        score = sum(by_kind[kind] for kind in SCENES)
        if score >= min_score:
            photo.rows = [{"scene_score": score, "setting": max(SCENES, key=by_kind.__getitem__)}]
        else:
            photo.drop(
                "photo", "not a scene", f"it looks like {max(NOT_SCENES, key=by_kind.__getitem__)}"
            )
