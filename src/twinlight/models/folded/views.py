"""The network's input: a portrait with the period, amplitude and colours that it leaves out."""

from collections.abc import Collection

import numpy as np

from twinlight.features.pooled import Pooled
from twinlight.features.portrait import FOLD, LAGS, half_portraits, soft_bins, whole_portraits

_PERIOD_KNOTS = np.linspace(-1.5, 3.3, 48, dtype=np.float32)
_RANGE_KNOTS = np.linspace(-3.0, 0.8, 17, dtype=np.float32)
# Both halves share these, and would be matched by their last digits if they were not blurred.
_PERIOD_BLUR_DEX, _AMPLITUDE_BLUR_DEX, _COLOUR_BLUR_MAG, _RATIO_BLUR = 0.03, 0.08, 0.08, 0.05
_BAND_DROPOUT = 0.15


def input_size(views: Collection[str], bands: int) -> int:
    sizes = {
        "period": len(_PERIOD_KNOTS) + 1,
        "amplitude": 2 * len(_RANGE_KNOTS),
        "fold": FOLD,
        "lags": LAGS,
        "colours": 3 * bands * (bands > 1),
    }
    return sum(size for view, size in sizes.items() if view in views)


def _joined(
    views: Collection[str],
    portraits: np.ndarray,
    log_period: np.ndarray,
    level: np.ndarray,
    log_ratio: np.ndarray,
) -> np.ndarray:
    parts = []
    if "period" in views:
        parts += [2 * soft_bins(log_period, _PERIOD_KNOTS), log_period[:, None]]
    if "amplitude" in views:
        parts += [soft_bins(portraits[:, at], _RANGE_KNOTS) for at in (-2, -1)]
    if "fold" in views:
        parts.append(portraits[:, :FOLD])
    if "lags" in views:
        parts.append(portraits[:, FOLD : FOLD + LAGS])
    if "colours" in views and level.shape[1] > 1:
        present = np.isfinite(level)
        count = np.maximum(present.sum(1, keepdims=True), 1)
        parts.append(present / 2)
        for values, gain in ((level, 4), (log_ratio, 8)):  # differences only: distance is no clue
            values = np.where(present, values, 0)
            parts.append(
                (gain * present * (values - values.sum(1, keepdims=True) / count)).clip(-10, 10)
            )
    return np.concatenate(parts, axis=1, dtype=np.float32)


def whole(pooled: Pooled, sources: np.ndarray, views: Collection[str]) -> np.ndarray:
    """(sources, inputs), from every point."""
    dominant = pooled.frequency[:, 1]
    portraits = whole_portraits(pooled.points, dominant, sources)
    log_period = -np.log10(dominant[sources])
    return _joined(views, portraits, log_period, pooled.level[sources], pooled.log_ratio[sources])


def halves(pooled: Pooled, views: Collection[str], rng: np.random.Generator) -> np.ndarray:
    """(2 * sources, inputs). Rows `2 * i` and `2 * i + 1` share no point."""
    sources = np.arange(len(pooled.source_id))
    twice, dominant = np.repeat(sources, 2), pooled.frequency[:, 1]
    level = pooled.level[twice]
    shown = np.isfinite(level) & (rng.random(level.shape) > _BAND_DROPOUT)
    shown |= ~shown.any(axis=1, keepdims=True)
    portraits = half_portraits(pooled.points, dominant, sources, shown, rng.integers(2**32))
    portraits[:, -2:] += rng.normal(0, _AMPLITUDE_BLUR_DEX, (len(twice), 1))
    log_period = -np.log10(dominant[twice])
    return _joined(
        views,
        portraits,
        rng.normal(log_period, _PERIOD_BLUR_DEX * (1 + log_period.clip(0, 2))),
        np.where(shown, level + rng.normal(0, _COLOUR_BLUR_MAG, level.shape), np.nan),
        pooled.log_ratio[twice] + rng.normal(0, _RATIO_BLUR, level.shape),
    )
