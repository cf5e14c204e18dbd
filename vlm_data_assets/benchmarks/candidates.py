"""What is scored: a local model, an adapter, a served model, or saved answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vlm_data_assets.models.checkpoint import Checkpoint, model_identity
from vlm_data_assets.models.roles import Responder
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.benchmarks import BenchmarkChoice, Scoring
from vlm_data_assets.settings.endpoint import Endpoint
from vlm_data_assets.store.folder import Store

if TYPE_CHECKING:
    from vlm_data_assets.benchmarks.sets.probes import Encode
    from vlm_data_assets.models.endpoint import Client

SHUFFLED = " (photos shuffled)"


@dataclass(frozen=True)
class Candidate:
    name: str
    revision: str = ""  # of a served model, its address
    endpoint: Endpoint | None = None
    answers: Path | None = None
    shuffled: bool = False

    @property
    def title(self) -> str:
        served = f" at {self.endpoint.url}" if self.endpoint else ""
        return self.name + served + SHUFFLED * self.shuffled

    @property
    def checkpoint(self) -> Checkpoint | None:
        return None if self.endpoint or self.answers else Checkpoint(self.name, self.revision)


def pairings(scoring: Scoring) -> list[list[tuple[Candidate, BenchmarkChoice]]]:
    """Grouped by model, so that each is loaded once, and only one at a time."""
    models = [Candidate(*model_identity(name)) for name in scoring.models]
    models += [Candidate(one.model, one.url, one) for one in scoring.endpoints]
    saved = [
        [(Candidate(name, answers=Path(file)), choice)]
        for choice in scoring.benchmarks
        for name, file in choice.answers.items()
    ]
    return saved + [
        [
            (replace(model, shuffled=shuffled), choice)
            for choice in scoring.benchmarks
            for shuffled in (False, True)[: 1 + choice.shuffled]
        ]
        for model in models
    ]


class Loaded:
    """Loads a model only once a question has no stored answer."""

    def __init__(self, candidate: Candidate, store: Store, settings: Settings) -> None:
        self._candidate, self._store, self._settings = candidate, store, settings
        self.client: Client | None = None

    @cached_property
    def responder(self) -> Responder:
        if endpoint := self._candidate.endpoint:
            from vlm_data_assets.models import endpoint as endpoints
            from vlm_data_assets.models.served import Served

            self.client = endpoints.Client(endpoint, self._store.replies)
            return Served(self.client)
        from vlm_data_assets.models.chat_model import open_chat_model

        return open_chat_model(self._candidate.name, self._settings)

    @cached_property
    def encoder(self) -> Encode:
        from vlm_data_assets.models.vision_features import VisionFeatures

        own = Checkpoint(self._candidate.name, self._candidate.revision)
        return VisionFeatures(own, self._settings)

    def close(self) -> None:
        if self.client:
            self.client.close()
        vars(self).pop("responder", None)
        vars(self).pop("encoder", None)
