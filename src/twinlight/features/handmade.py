"""Hand-crafted features: the rival that an embedding has to beat."""

from itertools import pairwise

import numpy as np

from twinlight.features.folding import fourier_fit, harmonic_design
from twinlight.features.measure import Curve, percentiles, properties
from twinlight.periodogram.search import best_period, search_series

# These describe the survey's visits and not the star.
NOT_FEATURES = ("n_final", "time_mean", "time_std", *(f"relative_phase_{k}" for k in (2, 3, 4)))
_LAG_EDGES_DAYS = (0, 0.05, 0.5, 3, 10, 40, np.inf)
_PERIOD_KNOTS_DAYS = (0.07, 0.13, 0.19, 0.27, 0.38, 0.55, 0.8, 1.5, 4, 15, 60, 250)
_EVEN_PHASES = harmonic_design(np.arange(128) / 128, 1.0, 8)[1:]


def _roughness(values: np.ndarray) -> float:
    """Von Neumann's eta: 2 for white noise, and less for a smooth run."""
    return float(np.mean(np.diff(values) ** 2) / values.var())


def _folded(curve: Curve, frequency: float, harmonics: int, name: str) -> dict[str, float]:
    """The Fourier fit at one frequency, and the shape of the curve that it draws."""
    terms, residual = fourier_fit(*curve.series, frequency, harmonics)
    main = harmonics // 4  # the harmonic at the dominant frequency
    size, turn = np.abs(terms), np.angle(terms)
    shape = np.column_stack([terms.real, -terms.imag]).ravel() @ _EVEN_PHASES[: 2 * harmonics]
    shape = np.roll(shape, -shape.argmax())  # from the faintest phase
    depth = np.ptp(shape)
    found = {
        "unexplained": curve.series.weight @ residual**2,
        "residual_roughness": _roughness(residual),
        "folded_roughness": _roughness(curve.mag[np.argsort(curve.series.time * frequency % 1)]),
        "depth": depth * curve.mag.std(),
        "rise": shape.argmin() / 128,
        "faint_share": (shape > shape.min() + depth / 2).mean(),
    }
    if main == 2:
        found["second_minimum"] = (shape[0] - shape[48:80].max()) / depth
        found["uneven_maxima"] = abs(shape[:64].min() - shape[64:].min()) / depth
        found["odd_share"] = (size[::2] ** 2).sum() / (size**2).sum()
    else:
        for k in range(2, harmonics + 1):
            ratio, angle = size[k - 1] / size[0], turn[k - 1] - k * turn[0]
            found |= {
                f"r{k}1": ratio,
                f"cos{k}1": ratio * np.cos(angle),
                f"sin{k}1": ratio * np.sin(angle),
            }
    return {f"{name}_{key}": value for key, value in found.items()}


def features(curve: Curve) -> dict[str, float]:
    """`properties`, with statistics of the magnitudes and Fourier fits at P and 2P."""
    time, mag, mag_err = curve[:3]
    found, std = properties(curve), mag.std()
    levels = (2, 5, 10, 25, 40, 50, 60, 75, 90, 95, 98)
    cuts = dict(zip(levels, percentiles(np.sort(mag), *levels), strict=True))
    median = cuts.pop(50)
    found |= {f"percentile_{level}": (cut - median) / std for level, cut in cuts.items()}
    found |= {
        "median_mag": median,
        "kurtosis": np.mean(((mag - mag.mean()) / std) ** 4),
        "roughness": _roughness(mag),
        "cusum": np.ptp(np.cumsum(mag - mag.mean())) / (len(mag) * std),
        "excess_variance": std**2 - np.mean(mag_err**2),
        "second_peak": curve.powers[1] / curve.powers[0],
    }
    gaps, steps = np.diff(time), np.abs(np.diff(mag)) / std
    for low, high in pairwise(_LAG_EDGES_DAYS):
        within = (gaps >= low) & (gaps < high)
        found[f"step_below_{high}_days"] = steps[within].mean() if within.any() else np.nan

    frequency = best_period(search_series(time, mag, mag_err), curve.min_period_days).dominant
    found["log_period"] = log_period = -np.log(frequency)
    # A linear probe cannot pick out a range of periods from the period alone.
    for knot, share in zip(_PERIOD_KNOTS_DAYS, np.eye(len(_PERIOD_KNOTS_DAYS)), strict=True):
        found[f"near_{knot}_days"] = np.interp(log_period, np.log(_PERIOD_KNOTS_DAYS), share)
    return found | _folded(curve, frequency, 4, "p") | _folded(curve, frequency / 2, 8, "2p")
