"""Settles a scene's scale from several witnesses, any of which may be far off."""

import math
from collections.abc import Sequence

import numpy as np

LOG_SCALES = np.linspace(-4, 3, 701)
TAIL = 5  # Student's degrees of freedom: a toy car must not shrink the room.
DISSENT = 2.0  # standard deviations
SHARED_ERROR = 0.05  # What more witnesses do not average away.


def settle(witnesses: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """From (factor, spread as a share) pairs, the same for all.

    Disagreement widens the spread. The first is the depth model, which is never just outvoted.
    """
    factors, spreads = np.array(witnesses).T
    misses = (LOG_SCALES[:, None] - np.log(factors)) / spreads
    belief = -(TAIL + 1) / 2 * np.log1p(misses**2 / TAIL).sum(axis=1)
    weights = np.exp(belief - belief.max())
    mean = np.average(LOG_SCALES, weights=weights)
    spread = np.sqrt(np.average((LOG_SCALES - mean) ** 2, weights=weights))
    dissent = max(0.0, abs(mean - np.log(factors[0])) - DISSENT * spreads[0])
    return float(np.exp(mean)), math.hypot(spread, SHARED_ERROR, dissent)
