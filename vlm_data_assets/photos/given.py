"""What the user knows about a photo: calibration, sensor depth, masks and COCO annotations."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from PIL import Image

from vlm_data_assets.documents import read_document
from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest, file_digest
from vlm_data_assets.settings.spatial import Calibration, CameraRule
from vlm_data_assets.store.schemas import Row

# A sensor's median reading outside this range means that the unit is wrong.
PLAUSIBLE_METRES = 0.05, 200.0
NOTHING_KNOWN = Calibration()


def _for_photo(template: str, source: str) -> str:
    path = PurePath(source)
    for key, value in (("folder", path.parent.name), ("stem", path.stem), ("name", path.name)):
        template = template.replace(f"{{{key}}}", value)
    return template


def _stated(calibration: Calibration) -> dict[str, Any]:
    values = {name: getattr(calibration, name) for name in Calibration.model_fields}
    return {name: value for name, value in values.items() if value is not None}


def calibration_for(source: str, rules: list[CameraRule]) -> Calibration:
    known: dict[str, Any] = {}
    for rule in rules:
        if PurePath(source).match(rule.match):
            known |= _stated(rule)
            if rule.sidecar:
                sidecar = Path(_for_photo(rule.sidecar, source))
                if not (own := _stated(read_document(sidecar, Calibration))):
                    raise RunError(f"The sidecar {sidecar} is empty.")
                known |= own
    for name in known.keys() & {"depth", "ignore_mask"}:
        known[name] = _for_photo(known[name], source)
        if not Path(known[name]).is_file():
            raise RunError(f"The {name} file of {source} is missing: {known[name]}")
    if "depth" in known and "depth_scale" not in known:
        raise RunError(f"The depth of {source} needs depth_scale: 0.001 for mm, 1 for metres.")
    if "distortion" in known and "intrinsics" not in known:
        raise RunError(f"The distortion of {source} needs intrinsics too.")
    return NOTHING_KNOWN.model_copy(update=known) if known else NOTHING_KNOWN


@dataclass(frozen=True)
class Given:
    source: str
    calibration: Calibration
    annotations: Row | None  # this photo's part of the COCO file; None where there is no file

    @classmethod
    def about(cls, source: str, rules: list[CameraRule], coco: str | None) -> Given:
        return cls(
            source, calibration_for(source, rules), _annotated(coco, source) if coco else None
        )

    def key(self, fields: tuple[str, ...]) -> str:
        """Changes when one of `fields`, or a file that it names, does. Empty when none is given."""
        values = {}
        for name in fields:
            value: Any = (
                self.annotations if name == "annotations" else getattr(self.calibration, name)
            )
            if value is not None:
                values[name] = (
                    _digest_of(value) if name in ("depth", "ignore_mask") else repr(value)
                )
        return digest(values) if values else ""

    def sensor_depth(self, width: int, height: int) -> np.ndarray | None:
        """Metres at the file's own size; 0 where there is no reading."""
        path, scale = self.calibration.depth, self.calibration.depth_scale
        if path is None or scale is None:
            return None
        metres = self._aligned(path, "depth", width, height).astype(np.float32) * scale
        metres[~(np.isfinite(metres) & (metres > 0))] = 0
        low, high = PLAUSIBLE_METRES
        if metres.any() and not low <= (median := np.median(metres[metres > 0])) <= high:
            raise RunError(
                f"With depth_scale {scale:g}, the median depth in {path} is {median:.4g} m. "
                "Check the unit: depth_scale is 0.001 for millimetres and 1 for metres."
            )
        return metres

    def ignored(self, width: int, height: int) -> np.ndarray | None:
        path = self.calibration.ignore_mask
        return None if path is None else self._aligned(path, "ignore_mask", width, height) > 0

    def _aligned(self, path: str, name: str, width: int, height: int) -> np.ndarray:
        try:
            if path.lower().endswith(".npy"):
                values = np.load(path).squeeze()
            else:
                with Image.open(path) as image:
                    values = np.array(image if name == "depth" else image.convert("L"))
                if name == "ignore_mask":
                    values = values > values.max() / 2
        except (OSError, ValueError) as error:
            raise RunError(f"Cannot read the {name} file {path}: {error}") from error
        if values.ndim != 2:
            raise RunError(f"The {name} file {path} must have one channel, not colours.")
        rows, columns = values.shape
        if abs(columns * height / (rows * width) - 1) > 0.01:
            raise RunError(
                f"The {name} file {path} is {columns}x{rows}, which is not the shape of "
                f"{self.source} ({width}x{height})."
            )
        return np.asarray(values)

    def check_size(self, what: str, stated: tuple[Any, Any], width: int, height: int) -> None:
        if any(size not in (None, own) for size, own in zip(stated, (width, height), strict=True)):
            raise RunError(
                f"The {what} of {self.source} are for {stated[0]}x{stated[1]} pixels, "
                f"but the upright photo is {width}x{height}."
            )


def _stamp(path: str) -> tuple[int, int]:
    try:
        status = Path(path).stat()
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}") from error
    return status.st_size, status.st_mtime_ns


def _digest_of(path: str) -> str:
    return _content_digest(path, _stamp(path))


@lru_cache(maxsize=2**17)
def _content_digest(path: str, stamp: tuple[int, int]) -> str:
    return file_digest(Path(path))


def _annotated(coco: str, source: str) -> Row:
    """The entry whose file_name is the longest ending of `source`; an empty one if none is."""
    photos, parts = _read_coco(coco, _stamp(coco)), PurePath(source).parts
    endings = (parts[start:] for start in range(len(parts)))
    return next((photos[ending] for ending in endings if ending in photos), {})


@lru_cache(maxsize=2)
def _read_coco(path: str, stamp: tuple[int, int]) -> dict[tuple[str, ...], Row]:
    try:
        coco = json.loads(Path(path).read_bytes())
        names = {c["id"]: " ".join(c["name"].replace("_", " ").split()) for c in coco["categories"]}
        objects = defaultdict(list)
        for one in coco["annotations"]:
            x, y, width, height = map(float, one["bbox"])
            if not (math.isfinite(x + y + width + height) and names[one["category_id"]]):
                raise ValueError(f"annotation {one.get('id')} has no finite bbox, or no name")
            objects[one["image_id"]].append(
                {
                    "label": names[one["category_id"]].lower(),
                    "box": [x, y, x + width, y + height],
                    "segmentation": one.get("segmentation"),
                    "crowd": bool(one.get("iscrowd")),
                }
            )
        return {
            PurePath(image["file_name"].replace("\\", "/")).parts: {
                "size": (image.get("width"), image.get("height")),
                "objects": objects[image["id"]],
                "labels": sorted(name.lower() for name in names.values()),
            }
            for image in coco["images"]
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"a key or id {error} is missing" if isinstance(error, KeyError) else error
        raise RunError(f"{path} is no COCO instances file: {cause}") from error
