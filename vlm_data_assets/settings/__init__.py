"""Every setting, as one typed model. docs/settings.md is made from it."""

from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from vlm_data_assets.documents import Strict, read_document
from vlm_data_assets.settings.benchmarks import Scoring
from vlm_data_assets.settings.models import PRESETS, ModelChoice, Models
from vlm_data_assets.settings.operations import Automation, Checks, Compute, Photos, Storage
from vlm_data_assets.settings.preferences import Pairs
from vlm_data_assets.settings.rationales import Rationales
from vlm_data_assets.settings.reasoning import Ask
from vlm_data_assets.settings.spatial import Audit, CameraRule, Filter, Objects, Questions
from vlm_data_assets.settings.training import Export, Training


class Settings(Strict):
    preset: Literal["compact", "large"] = Field(default="compact", description="The set of models.")
    seed: int = Field(
        default=0, description="Seeds the pilot sample, the captions and the questions."
    )
    models: Models = Field(default=Models(), description="Replaces the preset's model for a role.")
    compute: Compute = Compute()
    photos: Photos = Photos()
    filter: Filter = Filter()
    objects: Objects = Objects()
    cameras: list[CameraRule] = Field(
        default=[], description="Later entries override earlier ones."
    )
    questions: Questions = Questions()
    audit: Audit = Audit()
    rationales: Rationales = Rationales()
    pairs: Pairs = Pairs()
    export: Export = Export()
    training: Training = Training()
    scoring: Scoring = Scoring()
    ask: Ask = Ask()
    storage: Storage = Storage()
    checks: Checks = Checks()
    automation: Automation = Automation()

    def model_for(self, role: str) -> ModelChoice | None:
        preset = PRESETS[self.preset].get(role)
        chosen: ModelChoice | None = getattr(self.models, role)
        if chosen is None or preset is None:
            return chosen or preset
        revision = chosen.revision or (preset.revision if chosen.name == preset.name else None)
        return chosen.model_copy(update={"side": chosen.side or preset.side, "revision": revision})

    def with_sections_of(self, given: Settings) -> Settings:
        """The sections that `given` sets replace these. The others stay, so no rows turn stale."""
        sections = {name: getattr(given, name) for name in given.model_fields_set}
        return self.model_copy(update=sections)

    def value(self, dotted: str) -> Any:
        found: Any = self.model_dump(mode="json")
        for key in dotted.split("."):
            found = found[key]
        return found

    def part(self, dotted: str) -> Any:
        """As `value`, but the typed object."""
        return attrgetter(dotted)(self)


def read_settings(path: Path | str | None) -> Settings | None:
    return read_document(Path(path), Settings) if path else None
