"""Each stage's work on a batch of photos, and the tools that it is handed."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from vlm_data_assets.grounding.lexicon import Lexicon, lexicon
from vlm_data_assets.models.registry import Models
from vlm_data_assets.photos.record import Photo
from vlm_data_assets.pipeline.stages.stage import Stage
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.endpoint import Endpoint
from vlm_data_assets.spatial.vocabulary import Vocabulary, vocabulary

if TYPE_CHECKING:
    from vlm_data_assets.grounding.sight import Sight
    from vlm_data_assets.models.endpoint import Client

Batch = Sequence[Photo]


@dataclass
class Work:
    """Lasts for one shard of one asset."""

    settings: Settings
    models: Models
    replies: Path
    _clients: dict[str, Client] = field(default_factory=dict)
    _opening: threading.Lock = field(default_factory=threading.Lock)

    @property
    def names(self) -> Vocabulary:
        return vocabulary(tuple(self.settings.objects.vocabulary))

    @property
    def words(self) -> Lexicon:
        return lexicon(tuple(self.settings.objects.vocabulary))

    def sight(self, photo: Photo) -> Sight:
        from vlm_data_assets.grounding.sight import Sight

        if self.settings.objects.annotations:
            detectable = set((photo.given.annotations or {}).get("labels", ()))
        else:
            detectable = self.models.detector.known_labels(self.names.labels)
        unknown = tuple(sorted(detectable - set(self.names.labels)))
        words = lexicon(tuple(self.settings.objects.vocabulary), unknown)
        return Sight(photo, self.models.embedder, words, detectable)

    def client(self, endpoint: Endpoint) -> Client:
        from vlm_data_assets.models.endpoint import Client  # The SDK is slow to import.

        with self._opening:
            if (key := endpoint.model_dump_json()) not in self._clients:
                self._clients[key] = Client(endpoint, self.replies)
            return self._clients[key]

    def usage(self) -> Counter[str]:
        return sum((client.usage for client in self._clients.values()), Counter())

    def close(self) -> None:
        for client in self._clients.values():
            client.close()


def work_of(stage: Stage) -> Callable[[Work, Batch], None]:
    """Imported only now, since it is slow to import and not needed to plan."""
    return getattr(import_module(f"{__name__}.{stage.group}"), stage.name)
