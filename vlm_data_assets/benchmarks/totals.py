"""Sums the counts of items, as they are and in resamples of their photos."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vlm_data_assets.benchmarks.items import UNPARSEABLE
from vlm_data_assets.store.schemas import Row

RESAMPLES = 2000
_AT_ONCE = 100
ALL = ""


@dataclass(frozen=True)
class Figure:
    metric: str
    values: np.ndarray  # the value itself, then one for each resample
    of: Totals

    def row(self) -> Row:
        low, high = interval(self.values) if self.of.photos > 1 else (None, None)
        return {
            "metric": self.metric,
            "value": float(self.values[0]),
            "n": int(self.of["items"][0]),
            "low": low,
            "high": high,
            "unparseable": int(self.of[UNPARSEABLE][0]),
            "photos": self.of.photos,
        }


def interval(values: np.ndarray) -> tuple[float | None, float | None]:
    defined = values[1:][np.isfinite(values[1:])]
    low, high = np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else (None, None)
    return low, high


def percent(part: np.ndarray, whole: np.ndarray, empty: float = np.nan) -> np.ndarray:
    return np.divide(100 * part, whole, out=np.full(len(whole), empty, float), where=whole > 0)


class Totals:
    """`totals["right"]` is an array like a figure's values. The same photos get the same draws."""

    def __init__(self, sums: dict[str, dict[str, np.ndarray]], group: str = ALL) -> None:
        self._sums = sums
        self.group = group

    def __getitem__(self, count: str) -> np.ndarray:
        return self._sums.get(self.group, {}).get(count, np.zeros(1 + RESAMPLES))

    def __bool__(self) -> bool:
        return self.group in self._sums

    @property
    def photos(self) -> int:
        return int(self["photos"][0])

    def counts(self, prefix: str) -> list[str]:
        """The names that follow `prefix`."""
        own = self._sums.get(self.group, {})
        return sorted(name.removeprefix(prefix) for name in own if name.startswith(prefix))

    def only(self, group: str) -> Totals:
        return Totals(self._sums, group)

    def groups(self) -> list[Totals]:
        return [self.only(group) for group in sorted(self._sums) if group != ALL]

    def figure(self, metric: str, values: np.ndarray) -> Figure:
        return Figure(metric, values, self)

    def share(self, metric: str, part: str, whole: str = "items") -> Figure:
        return self.figure(metric, percent(self[part], self[whole]))

    def by_group(self, metric: str, part: str) -> Iterator[Figure]:
        return (own.share(f"{metric}_{own.group}", part) for own in self.groups())


def totals_of(graded: Sequence[Row]) -> Totals:
    """Of rows of benchmark_items."""
    from scipy import sparse  # SciPy is slow to import, and the definitions load this module.

    units = {unit: row for row, unit in enumerate(sorted({item["unit"] for item in graded}))}
    columns: dict[tuple[str, str], int] = {}
    cells: dict[tuple[int, int], float] = defaultdict(float)

    def cell(item: Row, group: str, count: str) -> tuple[int, int]:
        return units[item["unit"]], columns.setdefault((group, count), len(columns))

    for item in graded:
        for group in (ALL, *item["groups"]):
            for count, value in (("items", 1), *item["counts"]):
                cells[cell(item, group, count)] += value
            cells[cell(item, group, "photos")] = 1
            # Whether any answer about this photo is wrong, for a benchmark of pairs.
            if ("right", 0) in item["counts"]:
                cells[cell(item, group, "photos_with_an_error")] = 1
    by_unit = sparse.csr_array((list(cells.values()), tuple(zip(*cells, strict=True))))
    rng, size = np.random.default_rng(0), len(units)
    summed = [np.ones((1, size)) @ by_unit]
    for _ in range(RESAMPLES // _AT_ONCE):
        summed.append(rng.multinomial(size, np.full(size, 1 / size), _AT_ONCE) @ by_unit)
    sums: dict[str, dict[str, np.ndarray]] = {}
    for (group, count), values in zip(columns, np.vstack(summed).T, strict=True):
        sums.setdefault(group, {})[count] = values
    return Totals(sums)


def accuracy(totals: Totals) -> Iterator[Figure]:
    yield totals.share("accuracy", "right")
    yield from totals.by_group("accuracy", "right")


def detection(totals: Totals) -> dict[str, np.ndarray]:
    """The figures of a yes-or-no task, from the counts of `sorted_into`."""
    hits, said, true = totals["hit"], totals["said"], totals["positive"]
    drawn = np.where(totals["items"] > 0, 1, np.nan)  # A resample may miss a small group.
    return {
        "f1": drawn * percent(2 * hits, said + true, empty=0),
        "accuracy": percent(totals["right"], totals["items"]),
        "precision": drawn * percent(hits, said, empty=0),
        "recall": drawn * percent(hits, true, empty=0),
    }


def sorted_into(positive: str, said: str | None, truth: str) -> dict[str, float]:
    """An unparseable answer counts as the wrong one of the two."""
    says = said == positive if said else truth != positive
    return {
        "right": said == truth,
        UNPARSEABLE: said is None,
        "said": says,
        "positive": truth == positive,
        "hit": says and truth == positive,
    }
