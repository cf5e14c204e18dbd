"""The one record that passes through every step: a photo, its rows so far, and what it loses."""

import io
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from vlm_data_assets.errors import Unusable
from vlm_data_assets.photos.given import Given
from vlm_data_assets.store.schemas import Row


@dataclass
class Photo:
    image_id: str
    given: Given
    inputs: dict[str, list[Row]]
    rows: list[Row] = field(default_factory=list)
    drops: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    def __getitem__(self, asset: str) -> list[Row]:
        return self.inputs[asset]

    def one(self, asset: str) -> Row:
        (row,) = self.inputs[asset]
        return row

    def by(self, asset: str, key: str = "object_id") -> dict[int, Row]:
        return {row[key]: row for row in self.inputs[asset]}

    @property
    def size(self) -> tuple[int, int]:
        row = self.one("source_images")
        return row["width"], row["height"]

    @cached_property
    def _working_copy(self) -> Image.Image:
        return Image.open(io.BytesIO(self.one("source_images")["working_copy"]))

    @property
    def working_shape(self) -> tuple[int, int]:
        return self._working_copy.height, self._working_copy.width

    @cached_property
    def pixels(self) -> np.ndarray:
        """The working copy: upright sRGB, and smaller than a large photo."""
        return np.asarray(self._working_copy)

    def seed(self, *more: object) -> int:
        """The same for this photo whatever the shard, the worker or the order of work."""
        return zlib.crc32(repr((self.image_id, *more)).encode())

    def drop(self, unit: str, reason: str, detail: str = "", count: int = 1) -> None:
        self.drops[unit, reason, detail] += count

    def keep(self, rows: Iterable[Row], otherwise: str) -> None:
        """Keeps `rows`; with none, the photo goes no further, for the reason given."""
        self.rows = list(rows)
        if not self.rows:
            self.drop("photo", otherwise)


def each(photos: Iterable[Photo], work: Callable[[Photo], None]) -> None:
    """Does model-free work, in which one photo's degenerate geometry costs only that photo."""
    for photo in photos:
        try:
            work(photo)
        except Unusable as why:
            photo.rows = []
            photo.drop("photo", why.reason, why.detail)
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            photo.rows = []
            photo.drop("photo", "degenerate geometry", str(error))
