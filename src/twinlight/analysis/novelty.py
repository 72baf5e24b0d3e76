"""How unlike the labelled sources an embedding is. Above 1, a classifier answers `unknown`.

Distance alone would flag the rare classes and any cleaner survey before it flagged a quasar. So
where there is a simulated background of curves that do not repeat, a source is mainly judged by
whether it lies nearer to the labelled sources than to that. Amplitude is checked apart, since a
network learns nothing of amplitudes that its survey lacks.
"""

import numpy as np

from twinlight.analysis.neighbours import Neighbours, among_a_sample, spread_sample

_USUAL = 0.97  # of the labelled sources themselves, each judged by the others, are not novel
_MOST_REFERENCES, _MOST_BACKGROUND = 20_000, 6000
_LIKE_BACKGROUND = 0.8  # a class with this median ratio does not repeat either
_SLACK = 1.5  # on the distance, where the ratio is the main test


def background_size(labelled: int) -> int:
    """In proportion to the labelled sources, so that the two distances are comparable."""
    return min(round(0.4 * labelled), _MOST_BACKGROUND) if labelled >= 200 else 0


def _usual(values: np.ndarray) -> float:
    return float(np.quantile(values, _USUAL, method="higher")) or 1e-9


def _distances(known: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.asarray(Neighbours(known).of(vectors, count)[1].mean(1) + 1e-12)


def fit_novelty(
    vectors: np.ndarray,
    true: np.ndarray,
    background: np.ndarray | None,
    amplitude: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """Reference embeddings, and each class's limits. `true` numbers the classes from 0."""
    sample, count = spread_sample(true, _MOST_REFERENCES), int(np.clip(len(true) // 200, 1, 10))
    distances = among_a_sample(vectors, sample, count)[1].mean(1)
    classes = [true == number for number in range(true.max() + 1)]
    limits = np.maximum([_usual(distances[own]) for own in classes], _usual(distances))
    arrays = {"references": vectors[sample], "neighbours": np.array([count])}
    if amplitude is not None and (amplitude > 0).any():
        arrays["amplitude_limits"] = np.quantile(amplitude[amplitude > 0], [0.001, 0.999]) * [
            0.5,
            2,
        ]
    if background is not None:
        ratios = distances / _distances(background, vectors, count)
        repeats = np.array([np.median(ratios[own]) < _LIKE_BACKGROUND for own in classes])
        if repeats.any():
            arrays["background"] = background.astype(np.float16)
            arrays["ratio_limits"] = np.where(repeats, _usual(ratios[repeats[true]]), np.inf)
            limits[repeats] *= _SLACK
    # Half precision halves the file, where it still resolves the distances.
    precise = np.abs(vectors).max() > min(100 * np.median(distances), 1e4)
    arrays["references"] = arrays["references"].astype(np.float32 if precise else np.float16)
    return arrays | {"distance_limits": limits}


def novelty(
    arrays: dict[str, np.ndarray],
    vectors: np.ndarray,
    nearest: np.ndarray,
    amplitude: np.ndarray | None,
    sureness: np.ndarray,
) -> np.ndarray:
    """Each test's value over its limit for the `nearest` class, whichever is greatest."""
    count = int(arrays["neighbours"][0])
    distances = _distances(arrays["references"], vectors, count)
    found = distances / arrays["distance_limits"][nearest]
    found /= 1 + arrays.get("slack_if_sure", 0) * sureness**2
    if amplitude is not None and "greatest_amplitude" in arrays:
        found = np.fmax(found, amplitude / arrays["greatest_amplitude"][nearest])
    if "background" in arrays:
        ratios = distances / _distances(arrays["background"], vectors, count)
        found = np.maximum(found, ratios / arrays["ratio_limits"][nearest])
    if amplitude is not None and "amplitude_limits" in arrays:
        low, high = arrays["amplitude_limits"]
        size = np.where(amplitude > 0, amplitude, low)  # a constant source has none
        found = np.max([found, low / size, size / high], axis=0)
    return np.asarray(found)
