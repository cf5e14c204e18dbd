"""SpatialVLM's assets, and the audit of their labels."""

from vlm_data_assets.photos.given import Given
from vlm_data_assets.pipeline.stages.stage import Stage
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.spatial import Calibration


def _truth_key(settings: Settings, source: str) -> str:
    truth = Given.about(source, settings.audit.cameras, settings.audit.annotations)
    return truth.key(("annotations", *Calibration.model_fields))


STAGES = (
    Stage(
        "proposals",
        "spatial_vlm",
        "An open-vocabulary detector's boxes, with each name that might fit them.",
        ("filtered_images", "source_images"),
        settings=("objects.vocabulary",),
        roles=("proposer",),
        idle_roles=lambda settings: ("proposer",) if settings.objects.annotations else (),
        data=("spatial/data/vocabulary.yaml",),
        cost=0.16,
    ),
    Stage(
        "regions",
        "spatial_vlm",
        "A mask for all that might be an object, with a second opinion on its name.",
        ("filtered_images", "detections", "proposals", "source_images"),
        version=2,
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
        ("objects", "regions", "detections", "proposals", "source_images"),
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
        data=("spatial/data/wordings.yaml",),
        threads=False,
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
        side_key=_truth_key,
        kept_when_stale=False,  # An audit of other labels is of no use.
        cost=0.1,
    ),
)
