"""Flares to the cadence: a head judges each point that is far above its forecast.

The forecast is linear and fitted to the star itself, so that it follows a fast pulsation too.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special

from twinlight.models.head import Head

COLUMNS = ("time", "begin", "end", "duration", "amplitude", "steepest_rise", "probability")
_LAGS, _AROUND, _EARLY, _LONGEST = 16, 12, 8, 48  # cadences
_SIGMAS, _MOST_CANDIDATES = 3.5, 0.02  # the latter as a share of the cadences
_FADED, _SECOND_POINT = 1.0, 1.5  # sigmas
_LEAST_SHOWN = 0.25  # of a flare's height
_MAD_TO_SIGMA = 1.4826
_TWIN = np.arange(-4, 8)


def _scatter(values: np.ndarray) -> float:
    return _MAD_TO_SIGMA * float(np.median(np.abs(values))) + 1e-12


class Surprises:
    """Each cadence of a segment less its forecast, in units of the usual miss, `sigma`."""

    def __init__(self, flux: np.ndarray, measured: np.ndarray) -> None:
        self.flux, self.measured = flux.astype(np.float64), measured
        rows = sliding_window_view(np.pad(self.flux, (_LAGS, 0), "reflect"), _LAGS + 1).copy()
        usable = ndimage.minimum_filter1d(measured, 3, origin=1)
        usable |= usable.mean() < 0.2
        fitted = usable
        for _ in range(2):  # the second time without the flares themselves
            moments = (own := rows[fitted]).T @ own
            ridge = 1e-9 * (moments[0, 0] + 1e-20) * np.eye(_LAGS)
            self.filter = np.append(
                -np.linalg.solve(moments[:-1, :-1] + ridge, moments[:-1, -1]), 1
            )
            self.sigma = _scatter((misses := rows @ self.filter)[usable])
            is_wild = ndimage.maximum_filter1d(np.abs(misses) > 5 * self.sigma, 9, origin=4)
            fitted = usable & ~is_wild if is_wild.mean() < 0.5 else usable
        self.values = misses / self.sigma

    @cached_property
    def onsets(self) -> np.ndarray:
        """The first cadence of each rise that may be a flare."""
        values = self.values * self.measured
        is_first = ndimage.maximum_filter1d(np.append(0, values[:-1]), 3, origin=1).clip(_SIGMAS)
        found = np.flatnonzero(values > np.where(is_first > _SIGMAS, 3 * is_first, _SIGMAS))
        found = found[(found >= _EARLY) & (found < len(values) - _EARLY)]
        return np.sort(found[np.argsort(-values[found])[: int(_MOST_CANDIDATES * len(values)) + 5]])

    def _near(self, values: np.ndarray, onsets: np.ndarray, lags: np.ndarray) -> np.ndarray:
        return np.asarray(values[(onsets[:, None] + lags).clip(0, len(values) - 1)])

    def excess(self, onsets: np.ndarray, cadences: int) -> np.ndarray:
        """(onsets, cadences): the light, in sigmas, that keeps the curve from its forecast."""
        effects = np.zeros((cadences + _LAGS, cadences))
        for column in range(cadences):
            effects[column : column + _LAGS + 1, column] = self.filter[::-1]
        after = self._near(np.append(self.values, 0), onsets, np.arange(len(effects)))
        return np.asarray(np.linalg.solve(effects.T @ effects, effects.T @ after.T).T)

    def _likeness(self, onsets: np.ndarray) -> np.ndarray:
        """How far off the four likest stretches elsewhere are. An eclipse or a maximum recurs."""
        scaled = (self.flux / self.sigma).astype(np.float32)
        shapes = sliding_window_view(np.pad(scaled, (-_TWIN[0], _TWIN[-1]), "edge"), len(_TWIN))
        shapes = shapes - shapes.mean(1, keepdims=True)
        sizes = np.einsum("ij,ij->i", shapes, shapes)
        apart = sizes - 2 * shapes[onsets] @ shapes.T + sizes[onsets, None]
        np.put_along_axis(apart, self._near(np.arange(len(sizes)), onsets, _TWIN), np.inf, 1)
        return np.sqrt(np.sort(apart)[:, :4].clip(0))

    def described(self, onsets: np.ndarray) -> np.ndarray:
        """The head's inputs."""
        around, excess = np.arange(-_AROUND, _AROUND + 1), self.excess(onsets, _EARLY)
        height = excess[:, :3].max(1, keepdims=True).clip(_SIGMAS)
        flux = self._near(self.flux, onsets, around) / self.sigma
        before = flux[:, _AROUND - 1, None]
        levels = np.quantile(self.flux, [0.002, 0.05, 0.5, 0.95, 0.998]) / self.sigma
        ordered = np.sort(self.values[self.measured])
        tails = np.searchsorted(ordered, self.values[onsets, None] * [-0.5, 0.5]) / len(ordered)
        parts = [
            np.arcsinh(excess / 2),
            (excess / height).clip(-2, 2),
            np.arcsinh(self._near(self.values, onsets, around[6:-4]) / 2),
            np.arcsinh(2 * (flux - before) / height),
            np.arcsinh((levels - before) / height),
            np.log10(self._likeness(onsets) / height + 0.01),
            np.log10(np.abs([0, 1] - tails) + 2e-4),
            np.log10(height * [1, self.sigma]),
            np.log10(np.abs(self._near(self.values, onsets, around[:_AROUND])).mean(1))[:, None],
            self._near(self.measured, onsets, np.arange(-3, 5)),
        ]
        return np.hstack(parts, dtype=np.float32)

    def extent(self, onset: int) -> tuple[int, int, float]:
        """The cadences of a flare's peak and of its end, and its height in the flux's units."""
        for cadences in (_EARLY, 2 * _EARLY, _LONGEST):
            excess = self.excess(np.array([onset]), cadences)[0, : len(self.flux) - onset]
            peak = int(excess[:_EARLY].argmax())
            faded = peak + 1 + np.append(excess[peak + 1 :] < _FADED, True).argmax()
            if faded < cadences * 0.75:
                break
        return onset + peak, onset + int(faded) - 1, excess[peak] * self.sigma


def candidates(flux: np.ndarray, measured: np.ndarray) -> tuple[Surprises, np.ndarray]:
    """The onsets that a second measured point bears out. One alone may be a cosmic ray."""
    star = Surprises(flux, measured)
    seen = measured[star.onsets[:, None] + np.arange(3)]
    is_lit = seen & (star.excess(star.onsets, _EARLY)[:, :3] > _SECOND_POINT)
    return star, star.onsets[is_lit[:, 1] | (is_lit[:, 2] & ~seen[:, 1])]


def _rise(flux: np.ndarray, onset: int, peak: int) -> float:
    """Of the flux itself, above the two cadences before, allowing for a steady fall."""
    fall = min(np.median(np.diff(flux[onset - 4 : onset])), 0)
    before = np.array([onset - 2, onset - 1])
    return float(flux[peak] - (flux[before] + fall * (peak - before)).max())


def find_flares(
    head: Head, time: np.ndarray, flux: np.ndarray, measured: np.ndarray, threshold: float
) -> list[tuple[float, ...]]:
    """The `COLUMNS` of each flare in a segment of relative flux."""
    star, onsets = candidates(flux, measured)
    chances = special.expit(head.outputs(star.described(onsets))[:, 0]) if len(onsets) else onsets
    found, last, step = list[tuple[float, ...]](), -1, (time[-1] - time[0]) / (len(time) - 1)
    for onset, chance in zip(onsets, chances, strict=True):
        if chance >= threshold and onset > last:
            peak, end, height = star.extent(onset)
            if _rise(flux, onset, peak) < _LEAST_SHOWN * height:  # an eclipse upset the forecast
                continue
            last = end
            steepest = onset + np.diff(flux[onset - 1 : peak + 1]).argmax()
            times = time[peak], time[onset], time[last], (last - onset + 1) * step
            found.append((*times, height / (1 + flux[peak] - height), time[steepest], chance))
    return found


def flare_table(source_ids: list[str], rows: list[tuple[float, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=list(COLUMNS), dtype=float).round(6)
    table.insert(0, "source_id", pd.array(source_ids, "str"))
    return table.round({"probability": 3}).sort_values(["source_id", "time"], ignore_index=True)
