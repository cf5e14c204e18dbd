"""Puts a benchmark's questions to a model, shard by shard. No question is asked twice."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property

from vlm_data_assets.benchmarks.candidates import Loaded
from vlm_data_assets.benchmarks.items import Item
from vlm_data_assets.benchmarks.pictures import SHOWN_PIXELS, shown
from vlm_data_assets.benchmarks.question_set import QuestionSet
from vlm_data_assets.benchmarks.records import Records
from vlm_data_assets.benchmarks.sets.probes import Probe
from vlm_data_assets.errors import RunError
from vlm_data_assets.files import digest
from vlm_data_assets.models.roles import Prompt
from vlm_data_assets.store.shards import read_rows

PHOTOS_AT_ONCE = 16
SAVE_EVERY_SECONDS = 30


def _shuffled(items: list[Item]) -> list[Item]:
    """Each question gets the photo of the next scene in the seeded order, so never its own."""
    sources = {item.unit: item.source for item in items}
    if len(sources) < 2:
        raise RunError("Shuffling needs at least two photos.")
    order = list(sources)
    following = dict(zip(order, order[1:] + order[:1], strict=True))
    return [replace(item, source=sources[following[item.unit]]) for item in items]


class Answering:
    def __init__(self, own: QuestionSet, records: Records, loaded: Loaded) -> None:
        self._own, self._records, self._loaded = own, records, loaded
        candidate = records.candidate
        settle, examples = own.questions.settle, own.questions.examples
        self.items = settle(own.with_photos(own.questions.items))
        self._examples = settle(own.with_photos(examples)) if examples else []
        self._asked = _shuffled(self.items) if candidate.shuffled else self.items
        fitted = digest([(self._image_id(item), item.truth) for item in self._examples])
        precision = None if candidate.endpoint else records.settings.compute.precision
        common = fitted, precision, SHOWN_PIXELS
        self._keys = {item.id: self._key(item, common) for item in self._asked}
        self._stem = digest(candidate.name, candidate.revision, own.choice.name)
        stored = records.store.table_path("benchmark_answers", "any").parent
        self._texts = {
            row["key"]: row["answer"]
            for path in sorted(stored.glob(f"{self._stem}-*.parquet"))
            for row in read_rows(path)
        }

    def _image_id(self, item: Item) -> str:
        return self._own.prints[str(item.source)].image_id

    def _key(self, item: Item, common: object) -> str:
        asked = self._own.prompt(item), self._own.max_tokens(item), item.boxes
        return f"{self._image_id(item)}-{digest(asked, common)}"

    def shard_of(self, item: Item) -> int:
        return int(digest(item.unit), 16) % self._records.settings.scoring.shards

    def waiting(self, shards: Collection[int] | None = None) -> list[Item]:
        """One item for each different question that has no answer yet."""
        own = (item for item in self._asked if shards is None or self.shard_of(item) in shards)
        keyed = {self._keys[item.id]: item for item in own}
        return [item for key, item in keyed.items() if key not in self._texts]

    def texts(self) -> dict[str, str]:
        return {id: self._texts[key] for id, key in self._keys.items()}

    def answer(self, shards: Collection[int], advance: Callable[[int], object]) -> None:
        unsaved: list[Item] = []
        started, before = time.monotonic(), self._usage()
        try:
            for batch in self._batches(self.waiting(shards)):
                for item, text in zip(batch, self._replies(batch), strict=True):
                    self._texts[self._keys[item.id]] = text
                unsaved += batch
                advance(len(batch))
                if (seconds := time.monotonic() - started) > SAVE_EVERY_SECONDS:
                    self._save(unsaved, seconds, self._usage() - before)
                    unsaved, started, before = [], time.monotonic(), self._usage()
        finally:
            self._save(unsaved, time.monotonic() - started, self._usage() - before)

    def _usage(self) -> Counter[str]:
        return Counter(self._loaded.client.usage if self._loaded.client else ())

    def _batches(self, items: list[Item]) -> Iterator[list[Item]]:
        endpoint = self._records.candidate.endpoint
        size = max(PHOTOS_AT_ONCE, 4 * endpoint.concurrency if endpoint else 0)
        photos = (list(own) for _, own in itertools.groupby(items, lambda item: item.source))
        for batch in itertools.batched(photos, size):
            yield [item for own in batch for item in own]

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._loaded.encoder, self._examples)

    def _replies(self, batch: list[Item]) -> list[str]:
        if self._examples:
            return [self._probe.answer(item) for item in batch]
        views = {repr((item.source, item.boxes)): item for item in batch}
        photos = {key: shown(str(item.source), item.boxes) for key, item in views.items()}
        texts: dict[str, str] = {}
        for most in {self._own.max_tokens(item) for item in batch}:
            items = [item for item in batch if self._own.max_tokens(item) == most]
            prompts = [
                Prompt(photos[repr((i.source, i.boxes))], self._own.prompt(i)) for i in items
            ]
            replies = self._loaded.responder.respond(prompts, most)
            texts |= {item.id: reply.text for item, reply in zip(items, replies, strict=True)}
        return [texts[item.id] for item in batch]

    def _save(self, items: list[Item], seconds: float, usage: Counter[str]) -> None:
        """Files are only ever added, so a smaller sample or another prompt loses no answer."""
        for shard, same in itertools.groupby(sorted(items, key=self.shard_of), self.shard_of):
            own = list(same)
            rows = [
                {
                    "key": (key := self._keys[item.id]),
                    "image_id": self._image_id(item),
                    "prompt": self._own.prompt(item),
                    "answer": self._texts[key],
                }
                for item in own
            ]
            share = len(own) / len(items)
            cost = {name: round(count * share) for name, count in usage.items()}
            name = f"{self._stem}-{shard}-{digest([row['key'] for row in rows])}"
            photos = len({item.source for item in own})
            self._records.write(
                "benchmark_answers",
                name,
                rows,
                shard,
                photos=photos,
                seconds=seconds * share,
                **cost,
            )
