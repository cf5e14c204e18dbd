"""Accuracy from label_audit: shares are averaged within a photo, then over photos."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from vlm_data_assets.store.catalog import query
from vlm_data_assets.store.folder import Store

TESTS = {
    "comparison": "comparisons right",
    "within_2x": "numbers within half to double",
    "within_25": "numbers within 25%",
    "name": "objects named right",
}
MARGINS = np.arange(0, 6.01, 0.25)
MIN_PHOTOS = 8  # Fewer say too little to choose a margin by.


@dataclass(frozen=True)
class Score:
    percent: float
    low: float
    high: float
    photos: int
    rows: int


def score(shares: list[float], rows: int) -> Score:
    """With Wilson's 95% interval over photos, since the rows of one photo err together."""
    mean, count, z = float(np.mean(shares)), len(shares), NormalDist().inv_cdf(0.975)
    centre, weight = mean + z**2 / (2 * count), 1 + z**2 / count
    reach = z * np.sqrt(mean * (1 - mean) / count + z**2 / (4 * count**2))
    return Score(
        100 * mean, 100 * (centre - reach) / weight, 100 * (centre + reach) / weight, count, rows
    )


def scores_of_rows(store: Store) -> dict[str, dict[str, Score]]:
    """For each test, the score of all rows as said, then that of each measure."""
    found = query(
        store,
        """select test, coalesce(measure, 'all') as measure, list(share) as shares, sum(n)::int as n
        from (select test, measure, avg(passed::int) as share, count(*) as n from label_audit
              where row_id is not null
              group by grouping sets ((test, image_id), (test, image_id, measure)))
        group by all order by measure""",
    )
    scores: dict[str, dict[str, Score]] = {test: {} for test in TESTS}
    for row in found:
        scores[row["test"]][row["measure"]] = score(row["shares"], row["n"])
    return {test: own for test, own in scores.items() if own}


def margin_curves(store: Store) -> dict[str, dict[float, Score]]:
    """For each test, the score that each margin would give, over facts before rounding."""
    found = query(
        store,
        """select test, least, list(share) as shares, sum(n)::int as n
        from (select test, least, avg(passed::int) as share, count(*) as n
              from label_audit join (select unnest(?) as least) on margin >= least
              where row_id is null group by test, least, image_id)
        group by all order by least""",
        MARGINS.tolist(),
    )
    curves: dict[str, dict[float, Score]] = defaultdict(dict)
    for row in found:
        curves[row["test"]][row["least"]] = score(row["shares"], row["n"])
    return {test: curves[test] for test in TESTS if test in curves}


def recommended_margin(curves: dict[str, dict[float, Score]], accuracy: float) -> float | None:
    """The least at which comparisons, and numbers within half to double, reach `accuracy`."""
    tests = [curves[test] for test in ("comparison", "within_2x") if test in curves]
    for margin in map(float, MARGINS) if tests else ():
        scores = [curve.get(margin) for curve in tests]
        if all(one and one.photos >= MIN_PHOTOS and one.percent >= accuracy for one in scores):
            return margin
    return None
