"""From a clean curve to the network's inputs: whole, or as two random halves (Sect. 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twinlight.core.digests import digest
from twinlight.curves.container import Curves
from twinlight.curves.shelf import Shelf
from twinlight.models.arrays import ArrayStore
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.periodogram.binned import many_bin_maxima, median_scaled

MIN_VIEW_POINTS = 5
_SMALLEST_SCALE_MAG = 1e-6
_SCALE_SOURCES = 50_000  # above the paper's sample

# Each curve's time, magnitude and error, with the rows of its views.
type Picks = Sequence[tuple[Sequence[np.ndarray], Sequence[np.ndarray | slice]]]


class Views(NamedTuple):
    """Views packed end to end, with no padding."""

    lengths: list[int]  # tokens in each view
    tokens: np.ndarray  # (tokens, 2): standardised time and magnitude
    periodograms: np.ndarray  # (views, bins), median-scaled


def global_scale(curves: Curves | Shelf, training: np.ndarray, percentile: float) -> float:
    """A percentile of |magnitude - the source's median| over the `training` curves, or a sample."""
    sample = np.sort(np.random.default_rng(0).permutation(training)[:_SCALE_SOURCES])
    mags = (curves.points(index)[1] for index in sample)
    deviations = np.concatenate([np.abs(mag - np.median(mag)) for mag in mags])
    scale = np.percentile(deviations, percentile, overwrite_input=True)
    return max(float(scale), _SMALLEST_SCALE_MAG)


def split_halves(points: int, min_fraction: float, rng: np.random.Generator) -> list[np.ndarray]:
    """Two disjoint sets of rows, each sorted: random halves, cut to independent random lengths."""
    shuffled = rng.permutation(points)
    halves = shuffled[: points // 2], shuffled[points // 2 :]
    return [
        np.sort(half[: max(round(len(half) * rng.uniform(min_fraction, 1)), MIN_VIEW_POINTS)])
        for half in halves
    ]


@dataclass(frozen=True)
class Viewer:
    """Makes views of a set of curves."""

    curves: Curves | Shelf
    settings: SplitHalfSettings
    scale_mag: float
    store: ArrayStore | None = None
    device: str = "cpu"  # for the periodograms

    def whole(self, indices: Sequence[int] | np.ndarray) -> Views:
        """One view of each curve, with all its points, as at inference."""
        return self._pack([(self.curves.points(index), [slice(None)]) for index in indices])

    def halves(self, draws: np.ndarray, epoch: int) -> Views:
        """Two views for each (curve, repeat) of `draws`. They follow from the seed and the draw."""
        picks = []
        for index, repeat in draws:
            rng = np.random.default_rng([self.settings.train.seed, epoch, index, repeat])
            points = self.curves.points(index)
            halves = split_halves(len(points[0]), self.settings.views.min_fraction, rng)
            picks.append((points, halves))
        return self._pack(picks, key=digest(np.append(draws, epoch)))

    def _standardised(self, time: np.ndarray, mag: np.ndarray) -> np.ndarray:
        residual, scale = mag - np.median(mag), self.scale_mag
        if self.settings.views.standardisation == "per_sample":
            # The MAD is zero when most of a coarsely rounded curve has one value.
            distance = np.abs(residual)
            scale = float(np.median(distance) or distance.mean() or 1.0)
        tokens = np.empty((len(time), 2), np.float32)
        tokens[:, 0] = (time - time[0]) / ((time[-1] - time[0]) or 1.0)
        tokens[:, 1] = residual / scale
        return tokens

    def _pack(self, picks: Picks, key: str | None = None) -> Views:
        tokens, limit = [], self.settings.views.max_tokens
        for (time, mag, _), subsets in picks:
            standardised = self._standardised(time, mag)
            for view in (standardised[rows] for rows in subsets):
                if len(view) > limit:  # attention is quadratic; the periodogram still sees all
                    view = view[np.linspace(0, len(view) - 1, limit).astype(int)]
                tokens.append(view)
        if self.settings.network.inputs == "curve":
            periodograms = np.empty((len(tokens), 0))
        elif self.store and key and (stored := self.store.get(key)) is not None:
            periodograms = stored
        else:
            periodograms = self._periodograms(picks)
            if self.store and key:
                self.store.put(key, periodograms)
        return Views([len(view) for view in tokens], np.concatenate(tokens), periodograms)

    def _periodograms(self, picks: Picks) -> np.ndarray:
        views = []
        for (time, mag, mag_err), subsets in picks:
            views += [(time[rows], mag[rows], mag_err[rows]) for rows in subsets]
        return median_scaled(many_bin_maxima(views, self.settings.periodogram, self.device))


def in_pieces(items: np.ndarray, tokens: np.ndarray, budget: int) -> list[np.ndarray]:
    """Cut `items` into runs of about `budget` tokens."""
    cost = tokens + 150  # a periodogram costs about as much as this many tokens
    return np.split(items, np.flatnonzero(np.diff((np.cumsum(cost) - cost) // budget)) + 1)
