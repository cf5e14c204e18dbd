"""The columns of every stored table. docs/store.md explains them."""

from typing import Any

import pyarrow as pa

FORMAT_VERSION = 1

Row = dict[str, Any]

_TEXT, _REAL, _WHOLE, _FLAG = pa.string(), pa.float64(), pa.int32(), pa.bool_()
_REALS, _TEXTS, _IDS = pa.list_(_REAL), pa.list_(_TEXT), pa.list_(_WHOLE)


def _per_photo(**columns: pa.DataType) -> pa.Schema:
    return pa.schema({"shard": _TEXT, "image_id": _TEXT, **columns})


PLAN = pa.schema(
    {
        "source": _TEXT,
        "size": pa.int64(),
        "modified": pa.int64(),
        "image_id": _TEXT,
        "pixels": pa.int64(),
        "signature": pa.binary(),
        "shard": _TEXT,
        "copy_of": _TEXT,
        "reason": _TEXT,
        "detail": _TEXT,
    }
)

SCHEMAS = {
    "source_images": _per_photo(
        width=_WHOLE, height=_WHOLE, exif_focal=_REAL, working_copy=pa.large_binary()
    ),
    "filtered_images": _per_photo(scene_score=_REAL, setting=_TEXT),
    "detections": _per_photo(label=_TEXT, score=_REAL, box=_REALS, given=_FLAG, mask=_TEXT),
    "regions": _per_photo(
        region_id=_WHOLE,
        box=_REALS,
        working_mask=_TEXT,
        mask_quality=_REAL,
        given=_FLAG,
        detector_label=_TEXT,
        detector_score=_REAL,
        guesses=pa.list_(pa.struct({"label": _TEXT, "share": _REAL, "detectable": _FLAG})),
        colour_shares=_REALS,
        ignored=_FLAG,
        embedding=pa.binary(),
    ),
    "objects": _per_photo(
        object_id=_WHOLE, label=_TEXT, box=_REALS, mask=_TEXT, named_by=_TEXT, confidence=_REAL
    ),
    "captions": _per_photo(
        object_id=_WHOLE, caption=_TEXT, plural=_FLAG, method=_TEXT, reveals=_TEXTS
    ),
    "depth_maps": _per_photo(
        rows=_WHOLE,
        columns=_WHOLE,
        metres=pa.large_binary(),
        from_sensor=_FLAG,
        model_focal=_REAL,
        focal_is_estimate=_FLAG,
    ),
    "scenes": _per_photo(
        intrinsics=_REALS,
        distortion=_REALS,
        focal_spread=_REAL,
        up=_REALS,
        tilt_spread=_REAL,
        floor_level=_REAL,
        scale=_REAL,
        scale_spread=_REAL,
        depth_spread=_REAL,
        given=_TEXTS,
        estimated=_TEXTS,
    ),
    "point_clouds": _per_photo(object_id=_WHOLE, points=pa.large_binary(), cut_sides=_TEXTS),
    "measurements": _per_photo(
        measure=_TEXT,
        object_ids=_IDS,
        value=_REAL,
        sign_margin=_REAL,
        tie_margin=_REAL,
        length_margin=_REAL,
        given=_TEXTS,
        estimated=_TEXTS,
    ),
    "qa_pairs": _per_photo(
        row_id=_TEXT,
        question_type=_TEXT,
        question=_TEXT,
        answer=_TEXT,
        object_ids=_IDS,
        measure=_TEXT,
        sign=_WHOLE,
        meters=_REAL,
        margin=_REAL,
        given=_TEXTS,
        estimated=_TEXTS,
    ),
    "label_audit": _per_photo(
        test=_TEXT,
        measure=_TEXT,
        object_ids=_IDS,
        row_id=_TEXT,
        margin=_REAL,
        estimate=_REAL,
        truth=_REAL,
        passed=_FLAG,
    ),
}

DROPS = pa.schema(
    {
        "asset": _TEXT,
        "shard": _TEXT,
        "image_id": _TEXT,
        "unit": _TEXT,
        "count": _WHOLE,
        "reason": _TEXT,
        "detail": _TEXT,
    }
)

LINEAGE = pa.schema(
    {
        "asset": _TEXT,
        "shard": _TEXT,
        "file": _TEXT,
        "run_id": _TEXT,
        "made_at": _TEXT,
        "code_version": _TEXT,
        "inputs": _TEXTS,
        "settings": _TEXT,
        "models": _TEXT,
        "runtime": _TEXT,
        "precision": _TEXT,
        "photos": _WHOLE,
        "photos_reused": _WHOLE,
        "rows": pa.int64(),
        "seconds": _REAL,
        "format_version": _WHOLE,
    }
)
