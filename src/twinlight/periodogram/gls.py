"""The dense GLS periodogram of one curve, by either engine."""

from typing import NamedTuple

import numpy as np
lazy import nifty_ls

from twinlight.core.kernels import compiled
from twinlight.periodogram.exact import exact_power
from twinlight.periodogram.nufft import nufft_power
from twinlight.periodogram.settings import PeriodogramSettings

# Direct sums of more terms than this, per grid frequency, take longer than nifty-ls does.
_DIRECT_TERMS = 200


class Series(NamedTuple):
    """Times from zero, residuals of weighted mean 0 and variance 1, and weights that sum to 1."""

    time: np.ndarray
    residual: np.ndarray
    weight: np.ndarray


@compiled()
def _normalise(
    time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weight = (mag_err.min() / mag_err) ** 2
    weight /= weight.sum()
    residual = mag - mag[0]  # exactly zero for a constant curve, which then has no power
    residual -= (weight * residual).sum()
    spread = np.sqrt((weight * residual**2).sum())
    if spread > 0:
        residual /= spread
    return time - time.min(), residual, weight


def normalise(time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray | None) -> Series:
    """Prepare finite measurements with positive errors; `None` weights them equally."""
    errors = np.ones(len(time)) if mag_err is None else mag_err
    return Series(*_normalise(*(np.array(column, np.float64) for column in (time, mag, errors))))


def dense_power(series: Series, settings: PeriodogramSettings) -> np.ndarray:
    """float32 GLS power in [0, 1] at each frequency of the grid, by rising frequency."""
    if settings.engine == "nifty-ls":
        return _nifty_power(series, settings)
    start, step = settings.min_frequency, settings.frequency_step
    power = nufft_power(*series, start, step, settings.frequencies)
    unresolved = np.flatnonzero(power < 0)
    if len(unresolved) * len(series.time) > _DIRECT_TERMS * settings.frequencies:
        return _nifty_power(series, settings)
    power[unresolved] = exact_power(*series, start + step * unresolved)
    return power


def _nifty_power(series: Series, settings: PeriodogramSettings) -> np.ndarray:
    start, step = settings.min_frequency, settings.frequency_step
    if not series.residual.any():
        return np.zeros(settings.frequencies, np.float32)
    power = nifty_ls.lombscargle(
        series.time,
        series.residual,
        series.weight**-0.5,
        fmin=start,
        fmax=1 / settings.min_period_days,
        Nf=settings.frequencies,
        nthreads=1,
        assume_sorted_t=False,
    ).power
    # nifty-ls divides by the determinant even where the fit is singular.
    failed = np.flatnonzero(~((power >= 0) & (power <= 1)))
    power[failed] = exact_power(*series, start + step * failed)
    return np.asarray(power, np.float32)
