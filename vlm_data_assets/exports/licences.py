"""The licences of the models that made an export's rows."""

from pathlib import Path

from huggingface_hub import metadata_load, try_to_load_from_cache

# As each model's own card gives it.
_KNOWN = {
    "facebook/detr-resnet-50": "apache-2.0",
    "facebook/sam2.1-hiera-tiny": "apache-2.0",
    "facebook/sam2.1-hiera-large": "apache-2.0",
    "google/owlvit-base-patch32": "apache-2.0",
    "google/siglip-base-patch16-224": "apache-2.0",
    "google/siglip-so400m-patch14-384": "apache-2.0",
    "Intel/zoedepth-nyu-kitti": "mit",
    "IDEA-Research/grounding-dino-base": "apache-2.0",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "apache-2.0",
    "Qwen/Qwen3-VL-4B-Instruct": "apache-2.0",
    "black-forest-labs/FLUX.2-klein-4B": "apache-2.0",
}
UNKNOWN = "not known; see the model's own terms"


def licence_of(name: str, revision: str | None) -> str:
    """From the table, else from a card that is on this machine already."""
    if name in _KNOWN:
        return _KNOWN[name]
    if Path(name).is_absolute():
        card: object = Path(name, "README.md")
    else:
        card = try_to_load_from_cache(name, "README.md", revision=revision)
    if not (isinstance(card, str | Path) and Path(card).is_file()):
        return UNKNOWN
    return str((metadata_load(card) or {}).get("license", UNKNOWN))
