"""Train the two period networks: python benchmarks/fit_periods.py DATA [--final]

DATA holds a folder for each survey, with curves.parquet and labels.csv. Test stars are never read.
Without --final the validation stars are scored; with it they are trained on too.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from period_sample import CADENCES, Example, cleaned, is_right, real, simulated, survey
from safetensors.numpy import save
from torch import Tensor, nn

from twinlight.core.digests import digest
from twinlight.core.parallel import thread_map, usable_cores
from twinlight.features.variability import networks
from twinlight.features.variability.candidates import SIZE, is_kin
from twinlight.features.variability.measure import VARIABILITY, Star
from twinlight.features.variability.search import Search

SURVEYS = {"catalina": 10**6, "catalina_north": 10**6, "ogle_cep": 10**6, "sdss_rrlyrae": 10**6}
SURVEYS |= {"crts_field": 10**6, "ztf_field": 10**6, "crts_transients": 10**6, "ztf_agn": 300}
SIMULATED, MOST_CANDIDATES = 29_000, 15
CONSTANT_WEIGHT = 3.0  # most stars in a field are constant

type Arrays = dict[str, np.ndarray]


def examples(data: Path) -> list[Example]:
    found = [own for name, most in SURVEYS.items() for own in real(data / name, most)]
    # Equally many of each octave of period, or nearly all would be short.
    periodic = [own for own in found if own.period > 0 and own.split == "train"]
    periodic = [own for own in periodic if own.curves.lengths.max() > 120]
    octave = pd.Series([(np.log2(own.period) // 1, own.is_eclipse) for own in periodic])
    chosen = octave.sample(frac=1, random_state=0).groupby(octave).head(400).index
    cadences = []
    for name in CADENCES:
        raw, labels = survey(data / name)
        cadences.append(cleaned(raw.of_sources(labels.index[labels["split"] != "test"][:600])))
    return found + list(simulated(SIMULATED, cadences, [periodic[n] for n in chosen]))


def fit(
    name: str,
    inputs: np.ndarray,
    outputs: int,
    loss: Callable[[Tensor, Tensor], Tensor],
    epochs: int,
) -> Arrays:
    """A perceptron, with its standardiser folded in. `loss` takes its outputs and their rows."""
    torch.manual_seed(0)
    flat = inputs.reshape(-1, inputs.shape[-1])
    flat = flat[flat.any(1)]
    mean, scale = flat.mean(0), flat.std(0) + 1e-3
    x, width = torch.tensor((inputs - mean) / scale, dtype=torch.float32), 96
    layers = [nn.Linear(*own) for own in ((len(mean), width), (width, width), (width, outputs))]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.5, fused=True)
    batches = [own for _ in range(epochs) for own in torch.randperm(len(x)).split(256)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, len(batches))
    for rows in batches:
        optimiser.zero_grad()
        loss(network(x[rows]), rows).backward()
        optimiser.step()
        schedule.step()
    arrays = {}
    for number, layer in enumerate(layers):
        weight, bias = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        if not number:
            weight, bias = weight / scale[:, None], bias - (mean / scale) @ weight
        arrays |= {f"{name}.weight{number}": weight, f"{name}.bias{number}": bias}
    return {key: np.ascontiguousarray(own, np.float32) for key, own in arrays.items()}


def matches(frequency: np.ndarray, star: Example, search: Search) -> np.ndarray:
    """A simulated star of few cycles cannot be measured to the catalogues' tolerance."""
    is_near = np.abs(frequency - 1 / star.period) * search.baseline < 0.3
    return is_right(1 / frequency, star.period) | (is_near & (star.origin == "simulated"))


def fit_chooser(stars: list[Example], searches: list[Search]) -> Arrays:
    pairs = [own for own in zip(stars, searches, strict=True) if own[0].period > 0]
    found = thread_map(lambda pair: list(pair[1].trials()), pairs, usable_cores())
    inputs, allowed, right, eclipse = [], [], [], []
    for (star, search), trials in zip(pairs, found, strict=True):
        for trial in trials:
            if (own := matches(trial.frequencies, star, search) & trial.allowed).any():
                spare = 0, MOST_CANDIDATES - len(own)
                inputs.append(np.pad(trial.descriptions, (spare, (0, 0))))
                allowed.append(np.pad(trial.allowed, spare))
                right.append(np.pad(own, spare))
                eclipse.append(float(star.is_eclipse))
    may, does, is_eclipse = (torch.tensor(np.array(own)) for own in (allowed, right, eclipse))

    def loss(out: Tensor, rows: Tensor) -> Tensor:
        logs = out[..., 0].masked_fill(~may[rows], -1e4).log_softmax(1)
        # Some catalogue periods are wrong, and must not cost without bound.
        chance = (logs.exp() * does[rows]).sum(1) + 0.01
        shape = out[..., 1].gather(1, logs.masked_fill(~does[rows], -1e9).argmax(1)[:, None])
        kind = nn.functional.binary_cross_entropy_with_logits(shape[:, 0], is_eclipse[rows].float())
        return -chance.log().mean() + 0.3 * kind

    return fit("chooser", np.array(inputs).reshape(-1, MOST_CANDIDATES, SIZE), 2, loss, 30)


def judged(
    stars: list[Example], searches: list[Search], chooser: Arrays
) -> tuple[np.ndarray, pd.DataFrame]:
    """The judge's inputs; and for each star whether its period is right, and what may be said."""
    choices = thread_map(lambda own: own.best(chooser), searches, usable_cores())
    rows = []
    for star, search, choice in zip(stars, searches, choices, strict=True):
        said = {own: own == star.variability for own in VARIABILITY}
        if star.variability == "unrepeating":
            said |= {"constant": True, "aperiodic": True}
        is_found = star.period > 0 and is_kin(
            choice.frequency, 1 / star.period, 2 / search.baseline
        )
        is_exact = star.period > 0 and bool(matches(np.array(choice.frequency), star, search))
        if star.period > 0 and not (is_found or is_exact):  # better no period than a wrong one
            said = {
                "constant": star.origin == "simulated",
                "periodic": star.origin != "simulated",
                "aperiodic": True,
            }
        rows.append(said | {"origin": f"{star.origin} {star.variability}", "is_exact": is_exact})
    return np.array([own.evidence for own in choices]), pd.DataFrame(rows)


def fit_judge(inputs: np.ndarray, table: pd.DataFrame) -> Arrays:
    may_be = torch.tensor(table[list(VARIABILITY)].to_numpy())
    weights = torch.tensor(
        np.where(table["origin"].str.endswith(("constant", "unrepeating")), CONSTANT_WEIGHT, 1)
    )

    def loss(out: Tensor, rows: Tensor) -> Tensor:
        chance = (out.softmax(1) * may_be[rows]).sum(1) + 0.01  # a few field stars do vary
        return -(weights[rows] * chance.log()).mean()

    return fit("judge", inputs, len(VARIABILITY), loss, 30)


def main(data: Path, is_final: bool) -> None:
    stars = examples(data)
    searches = thread_map(
        lambda own: Star(own.curves, 0, len(own.curves), 0.03).search, stars, usable_cores()
    )
    trains = np.array([is_final or own.split == "train" for own in stars])
    rows = np.flatnonzero(trains)
    arrays = fit_chooser([stars[n] for n in rows], [searches[n] for n in rows])
    inputs, table = judged(stars, searches, arrays)
    arrays |= fit_judge(inputs[trains], table[trains])
    networks.FILE.write_bytes(content := save(arrays))
    source = Path(networks.__file__)
    source.write_text(re.sub(r'(_DIGEST = )"\w*"', rf'\1"{digest(content)}"', source.read_text()))
    verdict = np.array(VARIABILITY)[networks.outputs("judge", inputs, arrays).argmax(1)]
    shares = pd.get_dummies(verdict).assign(chosen=table["is_exact"])
    shares["given"] = shares["chosen"] & shares["periodic"]
    print("Per cent of the", "training" if is_final else "validation", "stars:")
    print((100 * shares[trains == is_final].groupby(table["origin"]).mean()).round(1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--final" in sys.argv)
