"""Pictures for pages: a photo with its masks, and its scene from above."""

import base64
import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from vlm_data_assets.geometry import masks
from vlm_data_assets.geometry.camera import level_axes, up_from
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.store.schemas import Row

PALETTE = ("#e6194b", "#3cb44b", "#4363d8", "#f58231", "#911eb4", "#009999", "#f032e6", "#9a6324")
PLAN_SIDE = 300


def colour_of(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def masked_photo(photo: Photo, object_ids: Sequence[int] = (), side: int = 640) -> str:
    """A data URI. Objects are numbered from 1, in the order given."""
    image = Image.fromarray(photo.pixels)
    image.thumbnail((side, side))
    pixels = np.array(image)
    for index, object_id in enumerate(object_ids):
        counts = photo.by("regions", "region_id")[object_id]["working_mask"]
        mask = cv2.resize(masks.decode(counts, photo.working_shape).astype(np.uint8), image.size)
        colour = tuple(bytes.fromhex(colour_of(index)[1:]))
        pixels[mask > 0] = 0.8 * pixels[mask > 0] + 0.2 * np.array(colour)
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(pixels, outlines, -1, colour, 2)
        x, y, _, _ = cv2.boundingRect(mask)
        place, label = (x + 2, max(y - 4, 14)), str(index + 1)
        cv2.rectangle(
            pixels, (x, place[1] - 14), (x + 4 + 10 * len(label), place[1] + 3), colour, -1
        )
        cv2.putText(
            pixels, label, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA
        )
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def plan_view(clouds: Sequence[np.ndarray | None], up: list[float] | None) -> Row | None:
    """Each cloud's footprint in a square of PLAN_SIDE, with the camera at the bottom."""
    axes = np.column_stack(level_axes(np.array(up or up_from(0.0, 0.0))))
    flat = {index: cloud @ axes for index, cloud in enumerate(clouds) if cloud is not None}
    if not flat:
        return None
    every = np.vstack([*flat.values(), np.zeros(2)])
    span = 1.25 * float(np.ptp(every, axis=0).max())
    middle = (every.min(axis=0) + every.max(axis=0)) / 2

    def placed(points: np.ndarray) -> np.ndarray:
        return np.asarray(((points - middle) * (1, -1) / span + 0.5) * PLAN_SIDE, np.float32)

    shapes = []
    for index, points in flat.items():
        hull = cv2.convexHull(placed(points)).reshape(-1, 2)
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in hull)
        top = round(float(hull[:, 0].mean())), round(float(hull[:, 1].min()) - 4)
        shapes.append(
            {"corners": corners, "colour": colour_of(index), "number": index + 1, "top": top}
        )
    metres = float(f"{span / 4:.1g}")
    camera = placed(np.zeros(2)).round().tolist()
    return {
        "shapes": shapes,
        "camera": camera,
        "metres": metres,
        "bar": round(metres / span * PLAN_SIDE),
    }
