"""The periods that a curve might have, each described for the network that chooses among them."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.features.variability.eclipses import boxes_at
from twinlight.features.variability.sampling import from_the_calendar
from twinlight.periodogram.exact import phasor
from twinlight.periodogram.gls import Series
from twinlight.periodogram.harmonics import (
    best_length,
    evidence,
    explained_by,
    harmonic_sums,
    usual_penalty,
)
from twinlight.periodogram.search import refined

_FAMILIES, _BINS, _TERMS = 4, 32, 8
_STRONG, _HOPELESS = 100.0, 0.5  # evidence; and a share of it that leaves a rival no chance
_OWN = 37
SIZE = _OWN + 2 * _TERMS


@compiled()
def is_kin(one: float, other: float, width: float) -> bool:
    """Whether two frequencies are one peak, or one is twice the other."""
    slow, fast = min(one, other), max(one, other)
    return fast - slow < width / 2 or abs(fast - 2 * slow) < width / 2


@compiled()
def kin_among(others: np.ndarray, frequency: float, width: float) -> np.ndarray:
    found = np.empty(len(others), np.bool_)
    for i, other in enumerate(others):
        found[i] = is_kin(other, frequency, width)
    return found


@compiled()
def families(series: Series, peaks: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    """The best few frequencies that are not kin, each at the top of its peak."""
    width = 1 / series.time[-1]
    trials = np.minimum(np.maximum(np.append(peaks, peaks / 2), lowest), highest)
    scores, found, count = evidence(series, trials), np.empty(_FAMILIES), 0
    hopeless = _HOPELESS * scores.max() if scores.max() > _STRONG else -np.inf
    while count < _FAMILIES and scores.max() > (hopeless if count > 1 else -np.inf):
        found[count] = min(max(refined(series, trials[scores.argmax()], width)[0], lowest), highest)
        scores[scores.argmax()] = -np.inf
        for i in range(len(trials)):
            if is_kin(trials[i], found[count], width):
                scores[i] = -np.inf
        count += 1
    return found[:count]


@compiled(error_model="numpy")
def _shape(series: Series, frequency: float, out: np.ndarray) -> float:
    """The fold's harmonics, from its deepest minimum. Returns the share of phases with no point."""
    sums, weights = np.zeros(_BINS), np.zeros(_BINS)
    for j in range(len(series.time)):
        place = frequency * series.time[j] * _BINS
        beyond = place - int(place)
        for i, share in ((int(place), 1 - beyond), (int(place) + 1, beyond)):
            sums[i & (_BINS - 1)] += share * series.weight[j] * series.residual[j]
            weights[i & (_BINS - 1)] += share * series.weight[j]
    terms, empty, lean = np.zeros(_TERMS + 1, np.complex128), 0, 0.3 / len(series.time)
    for i in range(_BINS):
        near = near_weight = 0.0  # a bin with few points leans on its neighbours
        for other in (i - 2, i - 1, i + 1, i + 2):
            near += sums[other & (_BINS - 1)] / (other - i) ** 2
            near_weight += weights[other & (_BINS - 1)] / (other - i) ** 2
        level = (sums[i] + lean * near / (near_weight + 1e-3 * lean)) / (weights[i] + lean)
        empty += weights[i] < lean
        for k in range(1, _TERMS + 1):
            cosine, sine = phasor(-k * i / _BINS)
            terms[k] += level * complex(cosine, sine) / _BINS
    main = 1 if abs(terms[1]) > abs(terms[2]) else 2
    turn = np.exp(-1j * np.angle(terms[main]) / main)
    if (terms[1] * turn + terms[3] * turn**3).real < 0 and main == 2:
        turn = -turn
    for k in range(1, _TERMS + 1):
        term = terms[k] * turn**k
        out[2 * k - 2], out[2 * k - 1] = np.arcsinh(20 * term.real), np.arcsinh(20 * term.imag)
    return empty / _BINS


@compiled(error_model="numpy")
def _odd_gain(slow: np.ndarray, fast: np.ndarray, points: int, length: int) -> float:
    """How far alternate cycles differ: the gain of a series over its own even terms."""
    length = min(length, (len(slow) - 1) // 2, len(fast) - 1)
    gain = np.log(max(1 - fast[length], 1e-5) / max(1 - slow[2 * length], 1e-5))
    return float(np.arcsinh(((points - 4 * length) * gain - 2 * length) / 8))


@compiled(error_model="numpy")
def describe(series: Series, dips: Series, found: np.ndarray, spread: float) -> np.ndarray:
    """(families * 3, SIZE), for half, once and twice each frequency.

    `dips` is the curve with its faintest points left in, and `spread` is in magnitudes.
    """
    points, baseline = len(series.time), series.time[-1]
    out, skew = np.zeros((3 * len(found), SIZE)), (dips.weight * dips.residual**3).sum()
    for number, usual in enumerate(found):
        fits, windows = [], []
        for factor in (0.25, 0.5, 1.0, 2.0, 4.0):
            harmonics = max(min(10, points // 6, int(factor * usual * baseline)), 2)
            window, signal = harmonic_sums(series, factor * usual, harmonics)
            fits.append(explained_by(window, signal, points))
            windows.append(abs(window[1]))
        for i in range(1, 4):
            own, frequency, fit = out[3 * number + i - 1], usual * 2.0 ** (i - 2), fits[i]
            length, gain = best_length(fit, points, usual_penalty(points))
            boxes, calendar = boxes_at(dips, frequency), from_the_calendar(frequency, baseline)
            own[0], own[1] = gain, -points * np.log(1 - boxes.explained)
            own[2] = np.log(max(1 - fit[length], 1e-4))
            own[6], own[7], own[8] = fit[1], fit[2], fit[min(4, len(fit) - 1)]
            own[9], own[10], own[11] = fit[-1], np.log(length), boxes.explained
            own[12] = _odd_gain(fit, fits[i + 1], points, 2)
            own[13] = _odd_gain(fit, fits[i + 1], points, 5)
            own[14] = _odd_gain(fits[i - 1], fit, points, 2)
            own[15] = _odd_gain(fits[i - 1], fit, points, 5)
            own[16], own[17], own[18] = np.log(boxes.width), min(boxes.second, 1), boxes.apart
            own[19], own[20] = windows[i], windows[i + 1]
            own[21], own[22] = np.log(min(calendar[0], 30) + 0.2), np.log(min(calendar[1], 5) + 0.2)
            own[23] = np.log(min(from_the_calendar(2 * frequency, baseline)[0], 30) + 0.2)
            own[24], own[25] = np.log(frequency), np.log(min(frequency * baseline, 100))
            own[26] = np.tanh(1.5 * np.log(frequency / 2.5))  # where most classes meet
            own[27], own[28], own[29] = np.log(max(spread, 0.003)), np.log(points), np.arcsinh(skew)
            for n in range(3):  # a network finds a narrow range of periods more easily in these
                own[31 + n], own[34 + n] = (
                    np.sin(2 ** (n + 1) * own[24]),
                    np.cos(2 ** (n + 1) * own[24]),
                )
            own[30] = _shape(dips, frequency, own[_OWN:])
    for column in range(3):  # each fit against the best of all the candidates
        best = out[:, column].min() if column == 2 else out[:, column].max()
        scale = 0.1 if column == 2 else 10.0
        out[:, 3 + column] = np.arcsinh((out[:, column] - best) / scale)
        out[:, column] = np.arcsinh(out[:, column] / scale)
    return out
