"""The search for a curve's true period, and the evidence that it varies at all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.features.variability import networks
from twinlight.features.variability.candidates import describe, families, kin_among
from twinlight.features.variability.eclipses import best_boxes, in_primary
from twinlight.features.variability.noise import (
    STRENGTHS,
    TIMESCALES,
    WITHIN_A_NIGHT,
    log_false_alarm,
    noise_fits,
)
from twinlight.features.variability.sampling import count_nights, highest_frequency
from twinlight.periodogram.gls import Series, normalise
from twinlight.periodogram.harmonics import (
    fourier_series,
    series_at,
    usual_harmonics,
    usual_penalty,
)
from twinlight.periodogram.nufft import nufft_power
from twinlight.periodogram.search import (
    SAMPLES_PER_PEAK,
    best_peak,
    peaks_of,
    search_power,
    search_series,
    softened,
)

FEWEST_CYCLES = 1.3
_USUAL_SHORTEST_DAYS = 0.03  # a model with a longer floor has asked for no faster search
_FAST, _FASTEST = 144.0, 720.0  # cycles a day: for any curve, and for one of a few weeks at most
_SLOW = 5.0  # cycles a day; such a limit binds the period, but its harmonics are summed past it
_FEWEST_FOR_MORE = 30  # points; with fewer, a second search could find nothing significant
_CHEAP_FREQUENCIES = 70_000
_TREND_SHARE, _TREND_CYCLES = 0.15, 5
_MAD_TO_SIGMA = 1.4826
_FROM_CHOOSER = [*range(6, 12), *range(19, 26), 30]  # what the judge sees of the choice


class Trial(NamedTuple):
    """One search's candidates: half, once and twice the frequency of each of some peaks."""

    series: Series
    frequencies: np.ndarray
    descriptions: np.ndarray
    allowed: np.ndarray
    trend: np.ndarray | None  # what was subtracted first, in magnitudes
    searched: float  # the highest frequency


class Choice(NamedTuple):
    trial: Trial
    chosen: int
    chances: np.ndarray  # of every candidate
    is_eclipse: bool
    log_false_alarm: float
    evidence: np.ndarray  # for the judge

    @property
    def frequency(self) -> float:
        return float(self.trial.frequencies[self.chosen])


@compiled(error_model="numpy")
def _scatter(time: np.ndarray, mag: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Deviations in units of their own robust scatter, and some measures of them."""
    chi = (mag - np.median(mag)) / np.maximum(error, 0.7 * np.median(error))
    usual = _MAD_TO_SIGMA * np.median(np.abs(chi)) + 1e-3 * chi.std() + 1e-9
    sigmas, found = chi / usual, np.zeros(11)
    last = np.full(2, -1.0)
    for j in range(len(mag)):
        side = int(sigmas[j] < 0)
        if abs(sigmas[j]) > 3.5:
            found[side] += 1
            found[2 + side] += time[j] - last[side] > 0.3  # in so many nights
            last[side] = time[j]
        if j and sigmas[j] * sigmas[j - 1] > 0:  # the greatest that two points bear out
            column = 4 + side + 2 * int(time[j] - time[j - 1] > 0.3)
            found[column] = max(found[column], min(abs(sigmas[j]), abs(sigmas[j - 1])))
    found[8], found[9], found[10] = usual, sigmas.std(), np.abs(sigmas).max()
    return sigmas, found


@compiled(error_model="numpy")
def _trend(series: Series) -> tuple[np.ndarray, float]:
    """The best cubic, and the share of the variance that it explains."""
    x, weight = 2 * series.time / series.time[-1] - 1, series.weight
    basis, fitted = np.ones((4, len(x))), np.zeros(len(x))
    for degree in range(1, 4):
        own = basis[degree - 1] * x
        for lower in range(degree):
            own -= basis[lower] * (weight * own * basis[lower]).sum()
        basis[degree] = own / np.sqrt((weight * own * own).sum() + 1e-12)
        fitted += basis[degree] * (weight * basis[degree] * series.residual).sum()
    return fitted, (weight * fitted**2).sum()


@compiled(error_model="numpy")
def _repetition(whole: Series, searched: Series, frequency: float) -> tuple[np.ndarray, int, float]:
    """What the fold leaves of the curve, its harmonics, and the least that any third bears out."""
    points = len(whole.time)
    harmonics = usual_harmonics(points, 2 * frequency * whole.time[-1])
    terms = fourier_series(searched, frequency, harmonics, usual_penalty(points))
    model = series_at(terms, frequency * whole.time)[0]
    weighted, least = whole.weight * model, 2.0
    for third in range(3):
        rows = slice(third * points // 3, (third + 1) * points // 3)
        size = (weighted[rows] * model[rows]).sum() + 1e-9
        least = min(least, (weighted[rows] * searched.residual[rows]).sum() / size)
    scale = (weighted * whole.residual).sum() / ((weighted * model).sum() + 1e-12)
    return whole.residual - scale * model, len(terms) // 2, max(least, -1.0)


class Search:
    """Of one curve, by time. `soft` is `mag` as the folded models see it, with its ends clipped."""

    def __init__(
        self,
        time: np.ndarray,
        mag: np.ndarray,
        soft: np.ndarray,
        error: np.ndarray,
        min_period_days: float,
    ) -> None:
        self.series = search_series(time, soft, error)
        self.time, self.mag, self.error = self.series.time, mag, error
        self.baseline = baseline = max(float(self.time[-1]), 1e-6)
        self.limit, self.may_be_fast = (
            highest_frequency(self.time),
            min_period_days <= _USUAL_SHORTEST_DAYS,
        )
        self.lowest = FEWEST_CYCLES / baseline
        self.highest = max(min(self.limit, 1 / min_period_days), 2 * self.lowest)
        self.nights = count_nights(self.time)
        self.sigmas, self.scatter = _scatter(self.time, mag, error)
        self.noise = noise_fits(*self.series)
        self.spread = float(soft.std())
        self.errors = softened(mag, error)[1]

        power, step = search_power(self.series, min_period_days)
        cheap = min(self.limit, _FASTEST, _CHEAP_FREQUENCIES / SAMPLES_PER_PEAK / baseline)
        if self.may_be_fast and cheap > 2 * self.highest:
            self.highest = cheap
        whole = None if self.highest == 1 / min_period_days else power.copy()
        self.peaks = peaks_of(power, step, len(power))
        self.plain_frequency = best_peak(self.series, self.peaks, SAMPLES_PER_PEAK * step)
        if whole is not None:  # the sampling allows less than the usual range, or more
            last = int(self.highest / step) + 3
            if last > len(whole):
                whole = np.append(
                    whole, nufft_power(*self.series, step * len(whole), step, last - len(whole))
                )
            self.peaks = peaks_of(whole[: 4 * last if self.highest < _SLOW else last], step, last)

    def _peaks(self, series: Series, lowest: float, highest: float) -> np.ndarray:
        step = 1 / (SAMPLES_PER_PEAK * self.baseline)
        last = int(highest / step) + 3
        power = nufft_power(*series, 0.0, step, 4 * last if highest < _SLOW else last)
        power[: int(lowest / step)] = 0
        return np.asarray(peaks_of(power, step, last))

    def _trial(
        self, series: Series, peaks: np.ndarray, trend: np.ndarray | None, highest: float
    ) -> Trial:
        lowest = self.lowest if trend is None else _TREND_CYCLES / self.baseline
        found, mag = (
            families(series, peaks, lowest, highest),
            self.mag if trend is None else self.mag - trend,
        )
        ordered = np.sort(mag)
        dips = normalise(
            self.time,
            mag.clip(ordered[len(mag) // 40], ordered[-1 - min(len(mag) // 40, 2)]),
            self.errors,
        )
        faint, bright, nights = self.scatter[:3]
        if series is self.series and nights >= 3 and 2 * bright + 2 < faint < 0.15 * len(mag):
            marked = normalise(self.time, self.sigmas.clip(2.5, 6), None)
            peaks = self._peaks(marked, 0, min(highest, 12.0))
            found = np.append(
                found, best_boxes(dips, peaks[[0, 1, 6, 7, 8]], lowest, 1 / self.baseline)
            )
        frequencies = np.outer(found, [0.5, 1, 2]).ravel()
        allowed = (frequencies >= lowest) & (frequencies <= highest)
        allowed[1] = True
        return Trial(
            series, frequencies, describe(series, dips, found, self.spread), allowed, trend, highest
        )

    def trials(self) -> Iterator[Trial]:
        """On the curve as it is, and without any slow trend."""
        yield self._trial(self.series, self.peaks, None, self.highest)
        if len(self.time) < _FEWEST_FOR_MORE:
            return
        trend, share = _trend(self.series)
        if (
            share > _TREND_SHARE + 8 / self.nights * (self.nights > 20)
            and self.highest * self.baseline > 4 * _TREND_CYCLES
        ):
            trend *= self.spread
            rest = search_series(self.time, self.mag - trend, self.error)
            peaks = self._peaks(rest, _TREND_CYCLES / self.baseline, self.highest)
            yield self._trial(rest, peaks, trend, self.highest)

    def choose(self, trial: Trial, weights: networks.Weights | None = None) -> Choice:
        scores, eclipse = networks.outputs("chooser", trial.descriptions, weights).T
        scores = np.where(trial.allowed, scores, -np.inf)
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        return self.weigh(trial, int(scores.argmax()), chances, bool(eclipse[scores.argmax()] > 0))

    def weigh(self, trial: Trial, index: int, chances: np.ndarray, is_eclipse: bool) -> Choice:
        """The evidence for a candidate, against noise that may be correlated."""
        points, usual = len(self.time), trial.frequencies[index // 3 * 3 + 1]
        trials, frequency = trial.searched * self.baseline, trial.frequencies[index]
        left, harmonics, borne_out = _repetition(self.series, trial.series, usual)
        after = noise_fits(self.time, left, self.series.weight)
        best = self.noise.max()
        independent = points
        if best - self.noise[0, 0] > 10:  # then points at one phase of one cycle count once
            independent = 1 + int(np.count_nonzero(np.diff(np.floor(8 * usual * self.time))))
        alarm = log_false_alarm(after.max() - best, harmonics, independent, trials)
        narrow, eclipses = 10.0, 0
        if self.scatter[2] >= 3:  # clipped hard, so that a few stray points cannot be significant
            capped = normalise(self.time, self.sigmas.clip(-3, 3.5), None)
            inside = in_primary(capped, frequency)
            if inside.any():
                without = capped.residual - inside * capped.residual[inside].mean()
                gain = (
                    noise_fits(self.time, without, capped.weight).max() - noise_fits(*capped).max()
                )
                narrow = log_false_alarm(gain, 2, points, 30 * trials)
                eclipses = len(
                    np.unique(np.rint(frequency * (self.time[inside] - self.time[inside][0])))
                )
        nightly = self.noise[:WITHIN_A_NIGHT].max()
        timescale, strength = np.unravel_index(self.noise.argmax(), self.noise.shape)
        gains = np.array(
            [-alarm, -narrow, nightly - self.noise[0, 0], best - nightly, after.max() - after[0, 0]]
        )
        kin = kin_among(trial.frequencies, frequency, 1 / self.baseline)
        evidence = np.concatenate(
            [
                np.arcsinh(gains / 3),
                np.arcsinh(gains / points * 10),
                np.log(self.scatter + 0.3),
                np.log([points, independent, self.nights, harmonics, eclipses + 1, self.baseline]),
                np.log([STRENGTHS[strength] + 0.05, TIMESCALES[timescale] if strength else 0.004]),
                [borne_out, chances[kin].sum(), trial.trend is not None],
                trial.descriptions[index // 3 * 3 + 1, _FROM_CHOOSER],
            ]
        )
        return Choice(trial, index, chances, is_eclipse, min(alarm, narrow), evidence)

    def at(self, frequency: float) -> Choice:
        """A period that the user gives, which was not searched for."""
        found, dips = np.array([frequency]), normalise(self.time, self.mag, self.errors)
        descriptions = describe(self.series, dips, found, self.spread)
        only = np.array([False, True, False])
        return self.choose(Trial(self.series, found * [0.5, 1, 2], descriptions, only, None, 0.0))

    def best(self, weights: networks.Weights | None = None) -> Choice:
        first, *others = (self.choose(trial, weights) for trial in self.trials())
        # A search that is made only when needed must do clearly better.
        for other in others:
            if other.log_false_alarm < min(1.2 * first.log_false_alarm - 3, -3):
                first = other
        is_unexplained = first.log_false_alarm > -12 and self.scatter[8] > 1.3
        is_unexplained &= len(self.time) >= _FEWEST_FOR_MORE
        is_white = self.noise.max() - self.noise[0].max() < 10
        if (
            self.may_be_fast
            and is_unexplained
            and is_white
            and min(self.limit, _FAST) > self.highest
        ):
            highest = min(self.limit, _FAST)
            peaks = self._peaks(self.series, self.highest, highest)
            fast = self.choose(self._trial(self.series, peaks, None, highest), weights)
            if fast.log_false_alarm < min(first.log_false_alarm - 3, -5):
                return fast
        return first
