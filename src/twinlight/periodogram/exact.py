"""GLS power by direct sums in float64 (Zechmeister & Kürster 2009), at chosen frequencies."""

import math

import numpy as np

from twinlight.core.kernels import compiled

# Below this variance a fitted sinusoid is rounding error, not a model of the data.
SINGULAR = 1e-13
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(11)))


@compiled(fastmath={"contract"})
def phasor(turns: float) -> tuple[float, float]:
    """Cosine and sine of 2 pi `turns`, by a series that vectorises where libm's calls do not."""
    half = np.pi * (turns - np.rint(turns))
    square = half * half
    sine = cosine = 0.0
    for k in range(len(_SINE)):
        sine = sine * square + _SINE[k]
        cosine = cosine * square + _COSINE[k]
    sine *= half
    return cosine * cosine - sine * sine, 2 * sine * cosine


@compiled(fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")
def exact_power(
    time: np.ndarray, residual: np.ndarray, weight: np.ndarray, frequency: np.ndarray
) -> np.ndarray:
    """Power in [0, 1] at each frequency, for a series from `gls.normalise`."""
    power = np.empty(len(frequency))
    for k in range(len(frequency)):
        c = s = cc = cs = yc = ys = 0.0
        for j in range(len(time)):
            cosine, sine = phasor(frequency[k] * time[j])
            w = weight[j]
            c += w * cosine
            s += w * sine
            cc += w * cosine * cosine
            cs += w * cosine * sine
            yc += w * residual[j] * cosine
            ys += w * residual[j] * sine
        cc, ss, cs = cc - c * c, 1 - cc - s * s, cs - c * s
        # Fit the better-determined term first, then what the other adds to it, if anything.
        if ss > cc:
            cc, ss, yc, ys = ss, cc, ys, yc
        explained = 0.0
        if cc > SINGULAR:
            explained = yc * yc / cc
            remaining = ss - cs * cs / cc
            if remaining > SINGULAR:
                explained += (ys - yc * cs / cc) ** 2 / remaining
        power[k] = min(explained, 1.0)
    return power
