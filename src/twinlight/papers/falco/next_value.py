"""The model's next-value loss on held-out stars, beside two simple forecasts."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from scipy.special import huber

from twinlight.curves.cache import Sharded, only_of
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.prepare import INTERPOLATED
from twinlight.models.falco.windows import WindowStream, cut, window_starts
from twinlight.models.machine import Machine
from twinlight.models.training.sample import Sample
from twinlight.models.workers import workers
from twinlight.papers.falco.downstream import for_tasks, pretraining_split

FORECASTS = ("model", "last value", "linear autoregression")
_FITTED_WINDOWS = 8000
_SCORED_STARS = 2000


def fit_autoregression(windows: np.ndarray, delta: float) -> Callable[[np.ndarray], np.ndarray]:
    """A linear forecast from all of a window's earlier values, at its minimum Huber loss.

    It is fitted on the steps and the last value, which span the same forecasts as the values do
    but are far better conditioned, and need no padding that would mislead early in a window.
    """
    flux = torch.from_numpy(windows).double()
    length = flux.shape[1] - 1
    lag = torch.arange(length) - torch.arange(length)[:, None]  # (step, position)
    weights = torch.zeros(length + 2, dtype=torch.float64, requires_grad=True)

    def forecast(past: torch.Tensor) -> torch.Tensor:
        filter_ = torch.where(lag >= 0, weights[lag.clamp(min=0)], 0)
        steps = past.diff(dim=1, prepend=past[:, :1])
        return past + steps @ filter_ + weights[-2] * past + weights[-1]

    optimiser = torch.optim.LBFGS(
        [weights], max_iter=400, tolerance_change=1e-8, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = torch.nn.functional.huber_loss(forecast(flux[:, :-1]), flux[:, 1:], delta=delta)
        value.backward()
        return value

    optimiser.step(loss)
    return lambda past: forecast(torch.from_numpy(past).double()).detach().numpy()


def next_value_losses(
    model: FalcoEncoder,
    prepared: Sharded,
    stars: pd.DataFrame,
    machine: Machine,
) -> pd.DataFrame:
    """Each held-out star's summed Huber loss under each forecast, and the `cadences` scored.

    Only a measured cadence that follows a measured one counts: an interpolated value gives away
    the next measurement. With patches, only the first cadence of each patch is a next value.
    """
    window, patch, delta = (
        model.settings.network.window,
        model.settings.network.patch,
        model.settings.train.huber_delta,
    )
    trained_on = WindowStream(Sample(prepared, pretraining_split(stars)), "train", window, 1, 0)
    with workers(Machine(1, "cpu")):
        linear = fit_autoregression(trained_on.sample(_FITTED_WINDOWS), delta)
    unseen = for_tasks(stars)["source_id"]
    unseen = unseen if len(unseen) else stars["source_id"][stars["role"] == "validation"]
    unseen, parts = unseen.sample(min(len(unseen), _SCORED_STARS), random_state=0), []
    with model.running(machine) as pool:
        for curves in only_of(prepared, unseen):
            starts, curve = window_starts(curves, window, 1)
            if not len(starts):
                continue
            flux, measured = (
                cut(curves.value, starts, window + 1),
                cut(curves.flags, starts, window + 1) != INTERPOLATED,
            )
            past, ends = flux[:, :-1], slice(patch - 1, None, patch)
            ours = np.concatenate(list(model.in_pieces(model.network, past, pool)))[:, ::patch]
            scored = (measured[:, 1:] & measured[:, :-1])[:, ends]
            forecasts = zip(FORECASTS, (ours, past[:, ends], linear(past)[:, ends]), strict=True)
            losses = {
                name: (huber(delta, guess - flux[:, 1:][:, ends]) * scored).sum(1, np.float64)
                for name, guess in forecasts
            }
            parts.append(
                pd.DataFrame(
                    {"source_id": curves.source_id[curve], "cadences": scored.sum(1), **losses}
                )
            )
    return pd.concat(parts).groupby("source_id", as_index=False).sum()
