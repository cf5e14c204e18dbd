"""Says a length as a person would: as roundly as the tolerance allows."""

import math
import random

INCH, FOOT = 0.0254, 0.3048
# Steps, as shares of a number's power of ten: 23 may become 20, 25 or 23.
STEPS = (1.0, 0.5, 0.1)
FINER_CHANCE = 0.3


def _round(value: float, tolerance: float, finer: bool) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    for step in STEPS[finer:]:
        rounded = round(round(value / (step * power)) * step * power, 6)
        if abs(rounded - value) <= tolerance * value:
            break
    return rounded


def say_length(
    metres: float, tolerance: float, imperial: bool, rng: random.Random
) -> tuple[str, float]:
    """The words, and the metres that they stand for."""
    finer = rng.random() < FINER_CHANCE
    if imperial:
        feet = metres / FOOT
        if feet < 2:
            return _said(_round(metres / INCH, tolerance, finer), "inch", "inches", INCH)
        rounded = _round(feet, tolerance, finer)
        if rounded.is_integer():
            return _said(rounded, "foot", "feet", FOOT)
        inches = round(rounded * 12 if rounded % 0.5 == 0 else feet * 12)
        whole, rest = divmod(inches, 12)
        tail = f" {_said(rest, 'inch', 'inches', INCH)[0]}" if rest else ""
        return f"{whole} feet{tail}", round(inches * INCH, 6)
    rounded = _round(metres, tolerance, finer)
    if rounded == 0.5 and not finer:
        return "half a meter", 0.5
    if rounded < 1:
        return _said(round(rounded * 100, 4), "centimeter", "centimeters", 0.01)
    return _said(rounded, "meter", "meters", 1.0)


def _said(count: float, one: str, many: str, unit: float) -> tuple[str, float]:
    return f"{count:g} {one if count == 1 else many}", round(count * unit, 6)
