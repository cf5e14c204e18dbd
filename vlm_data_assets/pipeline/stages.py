"""The asset graph as one table, in the order of work."""

from dataclasses import dataclass
from functools import cache

from vlm_data_assets.errors import RunError
from vlm_data_assets.settings import Calibration

PLAN = "shard_plan"


@dataclass(frozen=True)
class Stage:
    """Its work is the function of the same name in `work`."""

    name: str
    group: str
    description: str
    inputs: tuple[str, ...]  # A photo is visited if it has rows in the first.
    version: int = 1  # Raise it when a change to the code changes the rows.
    settings: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    given: tuple[str, ...] = ()  # what it reads of the user's knowledge of each photo
    data: tuple[str, ...] = ()  # files in spatial/data
    cost: float = 0.02  # seconds a photo on a small CPU, to weigh the progress bar


_STAGES = (
    Stage("source_images", "photos", "Every photo, upright and in sRGB, as a working copy.", ()),
    Stage(
        "filtered_images",
        "photos",
        "The photos that show a real scene.",
        ("source_images",),
        settings=("filter",),
        roles=("embedder",),
        cost=0.03,
    ),
    Stage(
        "detections",
        "photos",
        "The detector's boxes, the unsure ones too, or the user's own.",
        ("source_images",),
        settings=("objects.vocabulary",),
        roles=("detector",),
        given=("annotations",),
        data=("vocabulary.yaml",),
        cost=0.16,
    ),
    Stage(
        "regions",
        "spatial_vlm",
        "A mask for all that might be an object, with a second opinion on its name.",
        ("filtered_images", "detections", "source_images"),
        roles=("segmenter", "embedder"),
        given=("ignore_mask",),
        cost=0.55,
    ),
    Stage(
        "objects",
        "spatial_vlm",
        "The regions whose name can be trusted, with boxes and masks.",
        ("regions", "source_images"),
        settings=("objects.ignore",),
    ),
    Stage(
        "captions",
        "spatial_vlm",
        "A phrase that picks out each object among all that are visible.",
        ("objects", "regions", "detections", "source_images"),
        settings=("seed",),
        roles=("embedder", "captioner"),
    ),
    Stage(
        "depth_maps",
        "spatial_vlm",
        "Depth, from the user's sensor or a model, for photos with a captioned object.",
        ("captions", "filtered_images", "source_images"),
        roles=("depth",),
        given=("depth", "depth_scale"),
        cost=0.42,
    ),
    Stage(
        "scenes",
        "spatial_vlm",
        "Each photo's lens, gravity, floor and scale, with their errors.",
        ("depth_maps", "objects", "regions", "filtered_images", "source_images"),
        given=tuple(Calibration.model_fields),
        cost=0.07,
    ),
    Stage(
        "point_clouds",
        "spatial_vlm",
        "Each captioned object's cleaned points in metres, and the sides on which it is cut off.",
        ("scenes", "captions", "objects", "depth_maps", "regions", "source_images"),
    ),
    Stage(
        "measurements",
        "spatial_vlm",
        "Sizes, distances and comparisons, each with its margin over its error.",
        ("point_clouds", "scenes", "objects", "filtered_images", "source_images"),
    ),
    Stage(
        "qa_pairs",
        "spatial_vlm",
        "Spatial questions and answers, each with the claim that it makes.",
        ("measurements", "captions"),
        settings=("questions", "seed"),
        data=("wordings.yaml",),
        cost=0.003,
    ),
    Stage(
        "label_audit",
        "audit",
        "Estimated labels beside true ones, from the user's sensor depth or COCO labels.",
        (
            "captions",
            "qa_pairs",
            "measurements",
            "objects",
            "regions",
            "filtered_images",
            "source_images",
        ),
        given=("truth",),
        cost=0.1,
    ),
)
STAGES = {stage.name: stage for stage in _STAGES}
TRAINING_DATA = ("qa_pairs",)


@cache
def with_upstream(*names: str) -> tuple[str, ...]:
    """The named assets and all that they need, in the order of work."""
    if unknown := set(names) - {PLAN, *STAGES}:
        known = ", ".join((PLAN, *STAGES))
        raise RunError(f"There is no asset {', '.join(sorted(unknown))}. The assets are: {known}.")
    needed = set(names)
    for stage in reversed(_STAGES):
        if stage.name in needed:
            needed.update(stage.inputs)
    return tuple(name for name in STAGES if name in needed)
