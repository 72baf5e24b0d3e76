"""The mean cycle at a chosen period, and what it gives: the period's error, an epoch, a range."""

from typing import NamedTuple

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.gls import Series
from twinlight.periodogram.harmonics import fourier_series, series_at

_PHASES = np.arange(400) / 400
_HUBER_SIGMAS, _FEWEST_HARMONICS = 2.5, 3


class Template(NamedTuple):
    frequency: float
    frequency_error: float
    epoch: float  # from the first point
    model: np.ndarray  # at each point
    brightest: float
    faintest: float
    weight: np.ndarray  # with outliers turned down
    widest_gap: float  # in phase


@compiled(error_model="numpy")
def _fit(
    time: np.ndarray,
    mag: np.ndarray,
    weight: np.ndarray,
    frequency: float,
    harmonics: int,
    penalty: float,
) -> np.ndarray:
    weight = weight / weight.sum()
    mean = (weight * mag).sum()
    spread = np.sqrt((weight * (mag - mean) ** 2).sum()) + 1e-12
    series = Series(time, (mag - mean) / spread, weight)
    terms = spread * fourier_series(series, frequency, harmonics, penalty)
    terms[0] += mean
    return np.asarray(terms)


@compiled(error_model="numpy")
def _lever(time: np.ndarray, slope: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The model's change with frequency, less what a shift in phase would undo."""
    grip = weight * slope**2
    return np.asarray(slope * (time - (grip * time).sum() / (grip.sum() + 1e-300)))


@compiled(error_model="numpy")
def _variance_of_sum(time: np.ndarray, pulls: np.ndarray, residual: np.ndarray) -> float:
    """From the residuals themselves, and by stretches of time if neighbours are alike."""
    plain = (pulls**2).sum()
    alike = (residual[1:] * residual[:-1]).sum() / ((residual**2).sum() + 1e-300)
    if alike * np.sqrt(len(time)) < 3:
        return float(plain)
    stretches = np.zeros(21)
    for j in range(len(time)):
        stretches[int(20 * time[j] / time[-1])] += pulls[j]
    return float(max((stretches**2).sum() * 1.2, plain * min(1 + 2 * alike, 2)))


@compiled(error_model="numpy")
def fit_template(
    time: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    frequency: float,
    is_eclipse: bool,
    is_fixed: bool,
) -> Template:
    """Times count from the first point."""
    points, baseline = len(time), time[-1]
    harmonics = max(min(30 if is_eclipse else 15, points // 6, int(1.5 * frequency * baseline)), 1)
    stated = 1 / (error**2 + (0.5 * np.median(error)) ** 2)
    weight = lever = residual = slope = terms = stated
    for turn in range(3):
        terms = _fit(time, mag, weight, frequency, harmonics, 1.3 * np.log(points))
        model, slope = series_at(terms, frequency * time)
        residual = mag - model
        size = np.abs(residual) * np.sqrt(stated)
        reach = _HUBER_SIGMAS * 1.4826 * np.median(size) + 1e-12
        # An eclipse's own points are far from a smooth fit too, but they lie where it is steep.
        reach_here = reach * np.sqrt(1 + is_eclipse * 4 * slope**2 / ((slope**2).mean() + 1e-300))
        weight = stated * np.minimum(reach_here / (size + 1e-300), 1)
        lever = _lever(time, slope, weight)
        if turn < 2 and not is_fixed:
            shift = (weight * lever * residual).sum() / ((weight * lever**2).sum() + 1e-300)
            frequency += min(max(shift, -0.1 / baseline), 0.1 / baseline)
    spare = points / max(points - len(terms) - 1, 1)
    variance = _variance_of_sum(time, weight * lever * residual, residual * np.sqrt(weight))
    # Neither a point that was turned down nor the template's own noise has any hold on the phase.
    grip, length = (weight * (weight == stated) * lever**2).sum(), len(terms) // 2
    wobble = (
        8 * np.pi**2 * length * (length + 0.5) * (length + 1) / 3 * (weight * residual**2).sum()
    )
    grip *= max(1 - wobble / points / ((weight * slope**2).sum() + 1e-300), 0.5)
    doubt = np.sqrt(spare * variance) / (grip + 1e-300)

    if length < min(_FEWEST_HARMONICS, harmonics, points // 15):  # which would flatten a sharp peak
        terms = _fit(time, mag, weight, frequency, min(_FEWEST_HARMONICS, points // 15), -1e3)
    model, phase = series_at(terms, frequency * time)[0], np.sort(frequency * time % 1)
    gaps = np.append(phase[1:], phase[0] + 1) - phase
    cycle = series_at(terms, _PHASES)[0]
    # Where no point lies the series may swing, so it is held to what it is at the points.
    margin = 0.03 * (model.max() - model.min())
    after = np.searchsorted(phase, _PHASES)
    seen = gaps[after - 1] < max(0.7 / (len(terms) // 2), 0.05)
    seen[int(phase[0] * len(_PHASES))] = True
    top, bottom = np.where(seen, cycle, np.inf).argmin(), np.where(seen, cycle, -np.inf).argmax()
    brightest, faintest = (
        max(cycle[top], model.min() - margin),
        min(cycle[bottom], model.max() + margin),
    )
    if is_eclipse:  # whose depth a smooth series understates, and whose shoulders it overshoots
        deep = np.sort(mag[model > (brightest + faintest) / 2])
        noise = 1.4826 * np.median(np.abs(residual))
        if len(deep) >= 3:
            faintest = max(faintest, deep[-2 - len(deep) // 20] - 1.5 * noise)
        brightest = max(brightest, np.sort(model)[points // 12])
    extreme = _PHASES[bottom if is_eclipse else top]
    epoch = (np.rint(frequency * np.median(time) - extreme) + extreme) / frequency
    return Template(frequency, doubt, epoch, model, brightest, faintest, weight, gaps.max())
