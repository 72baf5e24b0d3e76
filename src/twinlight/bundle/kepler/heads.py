"""The classifier, the log g head and the head that says which stars that one may judge."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from sklearn.linear_model import GammaRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

from twinlight.analysis.novelty import fit_novelty
from twinlight.bundle.kepler.committee import committee
from twinlight.bundle.kepler.settings import KeplerHeadSettings
from twinlight.curves.container import Curves
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.gravity import error_terms, training_range
from twinlight.models.falco.spectra import spectral_tokens
from twinlight.models.falco.views import diluted, observed_again
from twinlight.models.falco.windows import Windows, in_groups, spread_windows
from twinlight.models.head import Head, softmax
from twinlight.models.machine import Machine
from twinlight.models.workers import Workers
from twinlight.simulate.kepler import CADENCE_DAYS, POPULATIONS, giant

_MAY_BE_GIANTS = "SOLARLIKE"
_OF_ANY_AMPLITUDE = ("ECLIPSE", "CONTACT_ROT", "GDOR_SPB", "DSCT_BCEP")
_AS_OBSERVED = 4  # the weight of a real window, against one of its views
_SLACK = 2.0  # on the distance beyond which a star is `unknown`
_NETWORK = {"activation": "tanh", "batch_size": 256, "n_iter_no_change": 1000}

type Rows = tuple[np.ndarray, pd.DataFrame]  # embeddings; and `source_id, view, cadences` and more


def embedded_views(model: FalcoEncoder, prepared: Curves, views: int, pool: Workers) -> Rows:
    """Each window as it is, which is view 0; `observed_again`; and `diluted`, numbered down."""
    table = spread_windows(prepared, model.settings.network.window)
    table = table.groupby(prepared.source_id[table["curve"]]).head(4)

    def embedded(group: tuple[pd.Index, Windows]) -> list[Rows]:
        rng, ids = np.random.default_rng(group[0][0]), prepared.source_id[table["curve"][group[0]]]
        makers = {
            n: observed_again if n > 0 else diluted for n in range(-views // 3, views + 1) if n
        }
        seen = {0: group[1]} | {view: make(group[1], rng) for view, make in makers.items()}
        return [
            (
                model.spectra_vectors(spectral_tokens(*own), pool),
                pd.DataFrame({"source_id": ids, "view": view, "cadences": own[1].sum(1)}),
            )
            for view, own in seen.items()
        ]

    parts = [own for some in pool.on_cpu(embedded, in_groups(prepared, table)) for own in some]
    vectors, rows = zip(*parts, strict=True)
    return np.concatenate(vectors), pd.concat(rows, ignore_index=True)


def simulated_stars(model: FalcoEncoder, count: int, pool: Workers) -> Rows:
    """Granulation and oscillations from supergiants to dwarfs, which no labelled star shows."""

    def embedded(seed: int) -> Rows:
        rng = np.random.default_rng([1, seed])
        time = CADENCE_DAYS * np.arange(window := model.settings.network.window)
        logg = rng.uniform(0.3, 4.7, 32)
        flux = np.array([giant(time, rng, own).flux for own in logg])
        for kind in ("non-variable", "CONTACT_ROT"):
            other = np.array([POPULATIONS[kind][0](time, rng).flux for _ in logg])
            size = 10 ** rng.uniform(-5.5, -3.5, (len(logg), 1))
            flux += size * other / (other.std(1, keepdims=True) + 1e-12)
        flux = rng.normal(flux, 10 ** rng.uniform(-4.7, -3.1, (len(logg), 1)))
        seen = observed_again((flux, np.ones((len(logg), window), bool)), rng)
        names = [f"simulated {seed} {number}" for number in range(len(logg))]
        rows = pd.DataFrame({"source_id": names, "view": 1, "logg": logg})
        return model.spectra_vectors(spectral_tokens(*seen), pool), rows

    vectors, rows = zip(*pool.on_cpu(embedded, range(count // 32 + 1)), strict=True)
    return np.concatenate(vectors), pd.concat(rows, ignore_index=True)


def _weights(rows: pd.DataFrame) -> np.ndarray:
    return np.where(rows["view"] == 0, _AS_OBSERVED, 1.0)


def fit_classes(vectors: np.ndarray, rows: pd.DataFrame, epochs: int, threads: int) -> Head:
    """Its probabilities are calibrated on the real windows of stars left out."""
    true, names = pd.factorize(rows["class"], sort=True)
    weights, is_real = (
        _weights(rows) * np.bincount(true)[true] ** -0.2,
        rows["view"].eq(0).to_numpy(),
    )
    network = partial(MLPClassifier, (128,), alpha=0.1, max_iter=epochs, **_NETWORK)
    head, unseen = committee(network, vectors, true, rows["source_id"], weights, threads)
    logits, right = unseen[is_real], true[is_real]

    def loss(factor: float) -> float:
        return -np.log(softmax(factor * logits)[np.arange(len(right)), right] + 1e-4).mean()

    factor = minimize_scalar(loss, bounds=(0.2, 3)).x
    for name in ("weight1", "bias1"):
        head.arrays[name] = head.arrays[name] * factor
    confusion = np.zeros((len(names),) * 2, int)
    np.add.at(confusion, (right, logits.argmax(1)), 1)
    known = rows["view"].between(-1, 2).to_numpy()
    head.arrays.update(fit_novelty(vectors[known], true[known], None, None))
    head.arrays["distance_limits"] *= _SLACK
    head.arrays["repeats"] = np.zeros(len(names), bool)
    head.facts.update(classes=list(names), labelled=len(right), confusion=confusion.tolist())
    return head


def fit_logg(
    vectors: np.ndarray, rows: pd.DataFrame, epochs: int, window: int, threads: int
) -> Head:
    """Its error is what the views of stars left out show, by log g and by their length."""
    logg, weights = rows["logg"].to_numpy(), _weights(rows) * rows["cadences"].to_numpy()
    # Adam's noise would add a third to the error.
    exactly = {"solver": "lbfgs", "alpha": 5, "max_iter": 20 * epochs, "activation": "tanh"}
    network = partial(MLPRegressor, hidden_layer_sizes=(32,), **exactly)
    centre, size = logg.mean(), logg.std()
    head, unseen = committee(
        network, vectors, (logg - centre) / size, rows["source_id"], weights, threads
    )
    head.arrays["weight1"] = head.arrays["weight1"] * size
    head.arrays["bias1"] = head.arrays["bias1"] * size + centre
    found, is_real = unseen[:, 0] * size + centre, rows["view"].eq(0).to_numpy()
    terms, squares = error_terms(found, rows["cadences"].to_numpy(), window), (found - logg) ** 2
    slopes = GammaRegressor(alpha=1e-3).fit(terms, squares + 1e-8).coef_
    error = np.sqrt(np.mean((squares / np.exp(terms @ slopes))[is_real]))
    head.arrays.update(training_range(vectors, logg), error_terms=slopes)
    rmse = np.sqrt(squares[is_real].mean())
    head.facts.update(error=float(error), cadences=window, cross_validated_rmse=float(rmse))
    return head


def fit_giants(real: Rows, simulated: Rows, limits: np.ndarray, epochs: int, threads: int) -> Head:
    """Above zero for a giant within the `limits`. Some are simulated, or that would tell."""
    is_giant = real[1]["logg"].notna()
    is_clear = is_giant | (real[1]["class"] != _MAY_BE_GIANTS)
    beyond = np.abs(simulated[1]["logg"] - limits.mean()) - np.ptp(limits) / 2
    rows = pd.concat([real[1].assign(true=is_giant), simulated[1].assign(true=beyond < 0)])
    used = np.append(is_clear, np.abs(beyond) > 0.05)
    vectors, rows = np.concatenate([real[0], simulated[0]])[used], rows[used]
    network = partial(MLPClassifier, (64,), alpha=0.1, max_iter=epochs, **_NETWORK)
    true = rows["true"].to_numpy(bool)
    return committee(network, vectors, true, rows["source_id"], _weights(rows), threads)[0]


def fit_heads(
    model: FalcoEncoder,
    prepared: Curves,
    stars: pd.DataFrame,
    settings: KeplerHeadSettings,
    machine: Machine,
) -> dict[str, Head]:
    """`stars` has each one's `class` and `logg`, by id."""
    labelled = prepared.of_sources(stars.index[stars["class"] != ""])
    with model.running(machine) as pool:
        vectors, rows = embedded_views(model, labelled, settings.views, pool)
        simulated = simulated_stars(model, len(rows) // 3, pool)
    rows, threads = rows.join(stars[["class", "logg"]], "source_id"), machine.threads or 1
    is_fair = ((rows["view"] >= 0) | rows["class"].isin(_OF_ANY_AMPLITUDE)).to_numpy()
    vectors, rows = vectors[is_fair], rows[is_fair]
    has_logg, window = rows["logg"].notna().to_numpy(), model.settings.network.window
    logg = fit_logg(vectors[has_logg], rows[has_logg], settings.epochs, window, threads)
    limits = logg.arrays["limits"]
    return {
        "classifier": fit_classes(vectors, rows, settings.epochs, threads),
        "logg": logg,
        "giant": fit_giants((vectors, rows), simulated, limits, settings.epochs, threads),
    }
