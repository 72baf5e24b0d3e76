"""Each source's row: whether it varies, its period with an error and an epoch, and its ranges."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.parallel import thread_map
from twinlight.curves.bands import ALL_BANDS, stitched
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.curves.space import is_unbroken, names_a_mission
from twinlight.features.pooled import on_one_scale
from twinlight.features.variability import networks
from twinlight.features.variability.candidates import is_kin, kin_among
from twinlight.features.variability.colour import is_coloured
from twinlight.features.variability.flags import Flag, flag_names
from twinlight.features.variability.sampling import from_the_calendar
from twinlight.features.variability.search import Choice, Search
from twinlight.features.variability.template import Template, fit_template
from twinlight.periodogram.search import dominant
from twinlight.periodogram.settings import SearchSettings

VARIABILITY = ("constant", "periodic", "aperiodic")
CONSTANT, PERIODIC, APERIODIC = range(3)
_AT_ONCE = 16  # sources in a thread's piece of work
_FEW_POINTS, _FEW_NIGHTS, _FEW_CYCLES = 50, 10, 3
_RIVAL_CHANCE, _WIDE_GAP, _WEAK = 0.15, 0.2, 0.01
_MOST_UNDERSTATED, _FLOOR_MAG = 7.0, 0.05  # no survey's errors are so wrong, above such a scatter
_STEP_TO_SIGMA = 1.05
_RANGES = ("mag_max", "mag_min", "mag_mean")  # as in VSX, the maximum is the brightest

type Each = Callable[[Any, Iterable[Any]], Iterable[Any]]


class Row(NamedTuple):
    fold_frequency: float  # at which a folded model sees the curve, whether or not it repeats
    dominant_frequency: float
    variability: int
    amplitude: float
    flags: int
    false_alarm: float
    variability_probability: float
    scatter: float
    period: float = np.nan
    period_error: float = np.nan
    epoch: float = np.nan
    second_period: float = np.nan


class Star:
    """One source's clean curves, on one scale and in order of time."""

    def __init__(self, curves: Curves, first: int, last: int, min_period_days: float) -> None:
        offsets = curves.offsets[first : last + 1]
        rows, lengths = slice(offsets[0], offsets[-1]), np.diff(offsets)
        soft, error, self.levels, log_ratios = on_one_scale(
            offsets - offsets[0], curves.value[rows], curves.error[rows]
        )
        self.scales, band = np.exp(log_ratios), np.repeat(np.arange(len(lengths)), lengths)
        mag = (curves.value[rows] - self.levels[band]) / self.scales[band]
        order = np.argsort(curves.time[rows], kind="stable")
        time, self.band = curves.time[rows][order], band[order]
        self.bands, self.given_period = (
            curves.band[first:last],
            curves.periods.get(curves.source_id[first]),
        )
        self._is_relative = curves.is_relative
        self.start, self.search = (
            time[0],
            Search(time, mag[order], soft[order], error[order], min_period_days),
        )

    @cached_property
    def _best(self) -> Choice:
        return self.search.best()

    @cached_property
    def choice(self) -> Choice:
        """The period that the user gave, or else the best one, even if the star does not repeat."""
        return self.search.at(1 / self.given_period) if self.given_period else self._best

    @cached_property
    def chances(self) -> np.ndarray:
        """Of each `VARIABILITY`, as the judge sees them."""
        if not self.search.spread:
            return np.array([1.0, 0, 0])
        odds = np.exp((logits := networks.outputs("judge", self._best.evidence)) - logits.max())
        if self._is_far_beyond_its_errors() or (odds.argmax() == CONSTANT and self._oscillates()):
            odds[APERIODIC], odds[CONSTANT] = odds[APERIODIC] + odds[CONSTANT], 0
        return np.asarray(odds / odds.sum(), np.float64)

    def _is_far_beyond_its_errors(self) -> bool:
        """Sparse points of a variable are as uncorrelated as noise. Equal errors may be made up."""
        error, usual = self.search.error, self.search.scatter[8]
        are_stated = len(np.unique(error)) > len(self.levels)
        return bool(
            usual > _MOST_UNDERSTATED and usual * np.median(error) > _FLOOR_MAG and are_stated
        )

    def _oscillates(self) -> bool:
        """From space, a giant's oscillations are what the judge takes for a telescope's noise."""
        time, is_named = self.search.time, names_a_mission(self.bands[0])
        may_be = is_named or (self._is_relative and not self.bands[0])
        return may_be and is_unbroken(time, is_named) and is_coloured(time, self.search.mag)

    def take_neighbour(self, octaves: int, is_eclipse: bool) -> None:
        """Twice (1) or half (-1) the chosen frequency instead, if that was a candidate."""
        choice, other = self.choice, self.choice.chosen + octaves
        if other // 3 == choice.chosen // 3 and choice.trial.allowed[other]:
            self.choice = choice._replace(chosen=other, is_eclipse=is_eclipse)

    def _bands(self) -> Iterator[tuple[int, np.ndarray | slice]]:
        count = len(self.levels)
        return ((n, self.band == n if count > 1 else slice(None)) for n in range(count))

    def _unfolded(self, varies: bool) -> tuple[float, np.ndarray]:
        """The amplitude and the ranges of a curve that does not repeat."""
        search, ranges = self.search, np.empty((len(self.levels), 3))
        for number, rows in self._bands():
            mag, error = search.mag[rows], search.error[rows]
            # Errors may be missing or overstated, and cannot exceed the scatter between neighbours.
            error = error * min(
                _STEP_TO_SIGMA * np.median(np.abs(np.diff(mag))) / np.median(error), 1
            )
            ranges[number] = mean = np.average(
                mag.clip(*np.sort(mag)[[len(mag) // 50, -1 - len(mag) // 50]]),
                weights=search.errors[rows] ** -2,
            )
            if varies:  # an extreme counts as far as a neighbour, and its own error, bear it out
                sure = (mag + error).clip(max=mean), (mag - error).clip(min=mean)
                ranges[number, 0] = np.maximum(sure[0][1:], sure[0][:-1]).min()
                ranges[number, 1] = np.minimum(sure[1][1:], sure[1][:-1]).max()
                if len(mag) < _FEW_POINTS or np.ptp(ranges[number]) < np.ptp(mag) / 4:
                    ranges[number, :2] = sure[0].min(), sure[1].max()
        return float(
            np.average(ranges[:, 1] - ranges[:, 0], weights=np.bincount(self.band))
        ), ranges

    def _folded(self, template: Template, mag: np.ndarray) -> tuple[np.ndarray, bool]:
        """Each band's range, from its own fit to the template; and whether any band lacks it."""
        ranges, disagree = np.empty((len(self.levels), 3)), False
        ends = np.array([template.brightest, template.faintest, template.model.mean()])
        for number, rows in self._bands():
            weight = template.weight[rows] / template.weight[rows].sum()
            centre, level = weight @ template.model[rows], weight @ self.search.mag[rows]
            size = 1.0
            if len(self.levels) > 1 and len(weight) >= 8:
                x, y = template.model[rows] - centre, mag[rows] - weight @ mag[rows]
                size = weight @ (x * y) / (grip := weight @ x**2 + 1e-30)
                doubt = np.sqrt(weight @ (y - size * x) ** 2 / grip / len(x))
                disagree |= bool(size + 3 * doubt < 0.5)
            ranges[number] = level + max(size, 0) * (ends - centre)
        return ranges, disagree

    def _doubts(self, choice: Choice, frequency: float) -> tuple[Flag, float]:
        """What the other candidates leave in doubt, and the likeliest of them."""
        width, others = 1 / self.search.baseline, choice.trial.frequencies
        chances = np.where(np.abs(others - frequency) < width / 4, 0, choice.chances)
        kin = kin_among(others, frequency, width)
        flags = Flag.half_or_double * bool(chances[kin].sum() > _RIVAL_CHANCE)
        flags |= Flag.alias_tie * bool(chances[~kin].sum() > _RIVAL_CHANCE)
        flags |= Flag.trend * (choice.trial.trend is not None)
        flags |= Flag.weak_period * bool(choice.log_false_alarm > np.log(_WEAK))
        return Flag(flags), 1 / others[chances.argmax()] if chances.any() else np.nan

    def measure(self, chances: np.ndarray | None = None) -> np.ndarray:
        """For each band, the source's `Row` and the brightest, faintest and mean magnitude.

        `chances` replace the judge's.
        """
        search, choice, given_period = self.search, self.choice, self.given_period
        chances = self.chances if chances is None else chances
        verdict = PERIODIC if given_period else int(chances.argmax())
        flags = Flag.few_points * (len(search.time) < _FEW_POINTS)
        flags |= Flag.few_nights * (search.nights < _FEW_NIGHTS)
        flags |= Flag.coarse_times * (search.limit < 10)
        false_alarm = -np.expm1(-np.exp(min(choice.log_false_alarm, 10)))
        fold = search.plain_frequency
        repeats: tuple[float, ...] = ()
        if verdict != PERIODIC:
            amplitude, ranges = self._unfolded(verdict == APERIODIC)
            left = np.diff(search.mag) / np.sqrt(2)
        else:
            mag = search.mag if choice.trial.trend is None else search.mag - choice.trial.trend
            template = fit_template(
                search.time,
                mag,
                search.error,
                choice.frequency,
                choice.is_eclipse,
                bool(given_period),
            )
            frequency, amplitude = template.frequency, template.faintest - template.brightest
            (ranges, disagree), left = self._folded(template, mag), mag - template.model
            doubts, second = self._doubts(choice, frequency)
            cycles = frequency * search.baseline
            calendar = [
                from_the_calendar(own, search.baseline) for own in (frequency, 2 * frequency)
            ]
            is_daily = min(calendar[0][0], calendar[1][0]) < 1.5 or (
                calendar[0][1] < 0.5 and frequency < 0.1
            )
            flags |= Flag.period_given if given_period else doubts
            flags |= (
                Flag.day_alias * (is_daily and search.nights > 1) | Flag.bands_disagree * disagree
            )
            flags |= Flag.poor_phase_coverage * (template.widest_gap > _WIDE_GAP)
            flags |= Flag.few_cycles * (cycles < _FEW_CYCLES) | Flag.eclipsing * choice.is_eclipse
            if given_period or not is_kin(fold, frequency, 1 / search.baseline):
                fold = frequency
            error = np.nan if given_period else template.frequency_error / frequency**2
            repeats = given_period or 1 / frequency, error, self.start + template.epoch, second
        folds = fold, dominant(search.series, fold)
        row = Row(
            *folds, verdict, amplitude, flags, false_alarm, chances[verdict], left.std(), *repeats
        )
        ranges = self.levels[:, None] + self.scales[:, None] * ranges
        return np.hstack([np.tile(row, (len(ranges), 1)), ranges])


def source_bounds(curves: Curves) -> np.ndarray:
    """Source `i` is the curves `bounds[i]:bounds[i + 1]`."""
    return np.flatnonzero(np.diff(pd.factorize(curves.source_id)[0], prepend=-1, append=-1))


def in_pieces[Result](
    work: Callable[[list[Star]], Result], curves: Curves, min_period_days: float, each: Each = map
) -> list[Result]:
    """`work` on a few sources at a time. `each` may map in threads."""
    bounds = source_bounds(curves)

    def piece(start: int) -> Result:
        own = pairwise(bounds[start : start + _AT_ONCE + 1])
        return work([Star(curves, first, last, min_period_days) for first, last in own])

    return list(each(piece, range(0, len(bounds) - 1, _AT_ONCE)))


def joined(measures: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty((0, len(Row._fields) + len(_RANGES))), *measures])


def measure_sources(curves: Curves, min_period_days: float, each: Each = map) -> np.ndarray:
    """`Star.measure`, with one row for each clean curve."""
    return joined(
        in_pieces(lambda own: joined(map(Star.measure, own)), curves, min_period_days, each)
    )


def fold_frequencies(curves: Curves, found: np.ndarray) -> np.ndarray:
    """As `pool_bands` takes them."""
    return found[source_bounds(curves)[:-1], :2]


def as_columns(curves: Curves, found: np.ndarray) -> dict[str, Any]:
    """What `measure_sources` found, as the columns of a table with one row a source."""
    bounds = source_bounds(curves)
    first, source = bounds[:-1], np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    own = dict(zip(Row._fields, found[first].T, strict=False))
    flags = own["flags"].astype(int) | Flag.relative_magnitudes * curves.is_relative
    starts = curves.offsets[first]
    ends = (
        [own.reduceat(curves.time, starts) for own in (np.minimum, np.maximum)]
        if len(first)
        else [first] * 2
    )
    columns = {
        "variability": pd.array(np.array(VARIABILITY)[own["variability"].astype(int)], "str"),
        "variability_probability": own["variability_probability"].round(4),
        **{name: own[name] for name in ("period", "period_error", "second_period", "false_alarm")},
        "epoch": own["epoch"].round(6),
        "time_system": pd.array([curves.time_system] * len(first), "str"),
        "amplitude": own["amplitude"].round(6),
        "scatter": own["scatter"].round(6),
        "points": np.diff(curves.offsets[bounds]),
        "baseline": np.round(ends[1] - ends[0], 3),
        "flags": pd.array(list(map(flag_names, flags)), "str"),
    }
    if curves.positions:
        places = [curves.positions.get(own, (np.nan, np.nan)) for own in curves.source_id[first]]
        columns |= dict(zip(("ra", "dec"), np.reshape(places, (-1, 2)).T, strict=True))
    for band in curves.bands:
        ranges = np.full((len(first), 3), np.nan)
        ranges[source[curves.band == band]] = found[curves.band == band, -3:].round(4)
        columns |= {
            f"{name}_{band}".rstrip("_"): own for name, own in zip(_RANGES, ranges.T, strict=True)
        }
    return columns


def measured_table(raw: Curves, band: str | None, threads: int) -> pd.DataFrame:
    """`as_columns` of raw curves, for a model that does not measure them itself."""
    clean, _ = preprocess(stitched(raw, band), band or ALL_BANDS, GentleSettings())
    each = partial(thread_map, threads=threads)
    found = measure_sources(clean, SearchSettings().min_period_days, each)
    ids = pd.array(clean.source_id[source_bounds(clean)[:-1]], "str")
    return pd.DataFrame({"source_id": ids} | as_columns(clean, found))
