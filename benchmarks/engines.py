"""The periodogram and the training step against their alternatives, on one thread."""

import cuperiod
import light_curve
import numpy as np
import torch
from astropy.timeseries import LombScargle
from stock import FREQUENCY, StockNetwork, stock_periodogram
from threadpoolctl import threadpool_limits
from timing import in_turns, row

from twinlight import binned_periodogram
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.machine import Machine
from twinlight.models.splithalf.loss import split_half_loss
from twinlight.models.splithalf.network import SplitHalfNetwork
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.models.splithalf.task import SplitHalfTask
from twinlight.models.splithalf.views import Viewer, split_halves
from twinlight.models.workers import workers
from twinlight.periodogram.binned import median_scaled
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate


def time_periodogram(curves: Curves, points: int) -> None:
    longest = curves.points(int(curves.lengths.argmax()))
    rows = np.sort(np.random.default_rng(0).choice(len(longest[0]), points, replace=False))
    view = tuple(column[rows].astype(np.float64) for column in longest)
    grid = cuperiod.GridSpec("frequency", FREQUENCY, uniform=True)
    # light-curve's FFT needs 2^k + 1 frequencies from zero; this is the largest below our number.
    fewer = light_curve.Periodogram(freqs=np.linspace(0, 2 * np.pi * FREQUENCY[-1], 2**17 + 1))
    rivals = {
        "nifty-ls": lambda: stock_periodogram(*view),
        "cuperiod": lambda: cuperiod.periodogram(view, "GLS", backend="cpu", grid=grid),
        "light-curve (131,073 frequencies, unweighted)": lambda: fewer.power(*view[:2]),
        "astropy": lambda: LombScargle(*view).power(FREQUENCY, method="fast"),
    }
    ours, *theirs = in_turns([lambda: binned_periodogram(*view), *rivals.values()], 15)
    for name, seconds in zip(rivals, theirs, strict=True):
        row(f"Binned periodogram, {points} points", ours, 0, name, seconds)


def time_training_step(curves: Curves) -> None:
    settings, sources = SplitHalfSettings(), np.arange(256)
    rng, stock = np.random.default_rng(0), StockNetwork()
    stock_optimiser = torch.optim.AdamW(stock.parameters())

    def stock_step() -> None:
        views, maxima = [], []
        for source in sources:
            days, mag, mag_err = curves.points(source)
            tokens = np.column_stack([(days - days[0]) / np.ptp(days), mag - np.median(mag)])
            for rows in split_halves(len(days), settings.views.min_fraction, rng):
                views.append(torch.tensor(tokens[rows], dtype=torch.float32))
                maxima.append(stock_periodogram(days[rows], mag[rows], mag_err[rows]))
        periodograms = torch.tensor(median_scaled(np.stack(maxima)), dtype=torch.float32)
        stock_optimiser.zero_grad()
        split_half_loss(stock(views, periodograms), settings.loss)["loss"].backward()
        stock_optimiser.step()

    with workers(Machine(1, "cpu")) as pool:
        network, viewer = SplitHalfNetwork(settings.network), Viewer(curves, settings, 1.0)
        task = SplitHalfTask(network, viewer, sources, np.full(256, ""), sources, pool)
        optimiser, epochs = torch.optim.AdamW(network.parameters()), iter(range(1, 100))

        def our_step() -> None:
            task.backward(task.batches(next(epochs))[0])
            optimiser.step()

        median = np.median(curves.lengths[sources])
        for _ in range(4):  # oneDNN compiles a kernel for each new shape, as in any first epoch
            our_step()
        ours, theirs = in_turns([our_step, stock_step], 3, warm=0)
        row(f"Training step, 256 sources of median {median:.0f} points", ours, 0, "Stock", theirs)


def main() -> None:
    raw, _ = next(simulate(SimulateSettings(sources=280, median_points=780, bands=("r",))))
    clean, _ = preprocess(raw, "r", PreprocessSettings())
    with threadpool_limits(1):
        for length in (20, 200, 1000):
            time_periodogram(clean, length)
        time_training_step(clean)
