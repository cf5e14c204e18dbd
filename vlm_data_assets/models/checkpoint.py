"""A model's files: a pinned revision on the Hugging Face Hub, or a local folder."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from vlm_data_assets.errors import RunError
from vlm_data_assets.files import cache_folder, digest, file_digest, write_text
from vlm_data_assets.settings.models import PRESETS

PIPELINE_INDEX = "model_index.json"  # A diffusers pipeline has it, and a folder for each part.


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str

    def file(self, name: str) -> Path:
        if Path(self.name).is_dir():
            return Path(self.name, name)
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.name, name, revision=self.revision))

    def config(self, name: str = "config.json") -> dict[str, Any]:
        return dict(json.loads(self.file(name).read_bytes()))

    def adapter_base(self) -> Checkpoint | None:
        """The model that it adapts, if it is a PEFT adapter's folder."""
        if not Path(self.name, "adapter_config.json").is_file():
            return None
        adapter = self.config("adapter_config.json")
        return Checkpoint(adapter["base_model_name_or_path"], adapter.get("revision") or "main")

    def pretrained(self, loader: Any, **options: Any) -> Any:
        """Loads this checkpoint through a transformers class."""
        import transformers

        transformers.logging.disable_progress_bar()
        return loader.from_pretrained(self.name, revision=self.revision, **options)


@cache
def _latest_commit(name: str, index: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, index)).parent.name
    except Exception as error:
        raise RunError(f"Model {name} is no folder, and cannot be downloaded: {error}") from error


def _remembered_digest(path: Path) -> str:
    status = path.stat()
    memo = cache_folder() / "digests" / digest(str(path), status.st_size, status.st_mtime_ns)
    if not memo.exists():
        write_text(memo, file_digest(path))
    return memo.read_text()


def pinned_revision(name: str, known: str | None, index: str = "config.json") -> str:
    """A folder's revision is a hash of its files; a hub model stays at the commit first seen."""
    if Path(name).is_dir():
        inside = Path(name).glob("**/*" if index == PIPELINE_INDEX else "*")
        files = sorted(path for path in inside if path.is_file())
        return digest([(path.name, _remembered_digest(path)) for path in files])
    return known or _latest_commit(name, index)


def model_identity(name: str) -> tuple[str, str]:
    """A model's name or resolved folder, and its revision."""
    if Path(name).expanduser().is_dir():
        name = str(Path(name).expanduser().resolve())
    policies = (preset["policy"] for preset in PRESETS.values())
    return name, pinned_revision(name, next((p.revision for p in policies if p.name == name), None))
