"""Exports and training."""

import re
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic import model_validator as whole

from vlm_data_assets.documents import FileName, Strict
from vlm_data_assets.settings.models import ModelChoice

Format = Literal["trl", "datasets", "llamafactory", "llava", "webdataset"]
Boxes = Literal["pixels", "qwen2.5-vl", "qwen3-vl", "llava", "llava-1.5"]
Kind = Literal["qa_pairs", "cot_rationales", "preference_pairs"]
Method = Literal["sft", "dpo"]

LORA_RATES = {"sft": 2e-4, "dpo": 5e-5}
FULL_RATE_SHARE = 0.05


class Splits(Strict):
    validation: float = Field(default=0.05, ge=0, le=1, description="The share of groups.")
    test: float = Field(default=0.05, ge=0, le=1, description="The share of groups.")
    column: str | None = Field(
        default=None, description="The manifest column that names a photo's group."
    )
    pattern: str | None = Field(
        default=None,
        description="A regular expression that finds the group in a photo's path: `episode_\\d+`.",
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}") from error
        return pattern

    @whole(mode="after")
    def _consistent(self) -> Self:
        if self.validation + self.test > 1:
            raise ValueError("validation and test add up to more than 1")
        if self.column and self.pattern:
            raise ValueError("give a column or a pattern, not both")
        return self


class GeneralData(Strict):
    file: FileName = Field(description="Conversations in LLaVA's layout, as JSON or JSONL.")
    images: FileName | None = Field(
        default=None, description="The folder of its photos. Unset, the file's own."
    )


class Export(Strict):
    format: Format = Field(default="trl", description="The reader that the export is for.")
    kinds: list[Kind] = Field(
        default=["qa_pairs", "cot_rationales", "preference_pairs"],
        description="The kinds of data to export.",
    )
    where: str | None = Field(default=None, description="A SQL condition that a row must meet.")
    splits: Splits = Splits()
    weights: dict[Literal["qa_pairs", "cot_rationales", "general"], PositiveFloat] = Field(
        default={}, description="The kinds named are thinned to these proportions for training."
    )
    general: GeneralData | None = Field(default=None, description="Your own data, to mix in.")
    pack: PositiveInt = Field(default=1, description="Questions on one photo in a conversation.")
    brief_share: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Of spatial questions that a word or phrase answers, those that ask for one.",
    )
    boxes: Boxes | None = Field(
        default=None, description="How boxes are written. Unset, as the target model expects."
    )
    max_pixels: int | None = Field(
        default=None,
        ge=4096,
        description="Reads the originals again, for photos of this size. Unset, 0.75 megapixels.",
    )


class Training(Strict):
    method: Method = Field(
        default="sft", description="`sft` learns questions and rationales, and `dpo` pairs."
    )
    model: ModelChoice | None = Field(
        default=None, description="The model or adapter to start from. Unset, `models.policy`."
    )
    lora_rank: int = Field(default=16, ge=0, description="0 trains the weights themselves.")
    freeze_vision: bool = Field(default=True, description="Leaves the vision encoder as it is.")
    learning_rate: PositiveFloat | dict[Method, PositiveFloat] = Field(
        default={},
        description="One, or one by method. Unset, `{sft: 2e-4, dpo: 5e-5}`; a 20th without LoRA.",
    )
    epochs: PositiveFloat | dict[Method, PositiveFloat] = Field(
        default=1.0, description="Passes over the training split: one number, or one by method."
    )
    max_steps: PositiveInt | None = Field(default=None, description="In place of `epochs`.")
    batch_size: PositiveInt = Field(default=1, description="Samples at once on each device.")
    accumulation: PositiveInt = Field(default=8, description="Batches in each step.")
    checkpoint_steps: PositiveInt = Field(
        default=100, description="Steps between checkpoints, each with a validation loss."
    )
    beta: PositiveFloat = Field(default=0.1, description="How near DPO stays to where it began.")
    allow_other_policy: bool = Field(
        default=False, description="Lets DPO learn from pairs that another model wrote."
    )

    @property
    def passes(self) -> float:
        return self.epochs.get(self.method, 1) if isinstance(self.epochs, dict) else self.epochs

    @property
    def rate(self) -> float:
        if not isinstance(self.learning_rate, dict):
            return self.learning_rate
        usual = LORA_RATES[self.method] * (1 if self.lora_rank else FULL_RATE_SHARE)
        return self.learning_rate.get(self.method, usual)

    @property
    def resolved(self) -> dict[str, float]:
        """The settings that may be given by method, for this method."""
        return {"learning_rate": self.rate, "epochs": self.passes}
