"""GLS power of many curves at once in torch, for a GPU.

Frequency k of the grid is a coarse one plus a fine one, so each of the GLS's three sums is a matrix
product over the points. Phases are reduced in float64 and the products run in float32. As on the
CPU, frequencies at which the fit is too near singular for that are summed again in float64.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from twinlight.periodogram.exact import SINGULAR
from twinlight.periodogram.gls import Series
from twinlight.periodogram.nufft import MIN_VARIANCE
from twinlight.periodogram.settings import PeriodogramSettings

_FINE = 512
_POINTS_AT_ONCE = 2048
_DIRECT_TERMS_AT_ONCE = 2**23


def _phasors(turns: Tensor, precision: torch.dtype) -> Tensor:
    angle = (2 * math.pi * (turns - turns.round())).to(precision)
    return torch.complex(angle.cos(), angle.sin())


def _power(signal: Tensor, window: Tensor, double: Tensor) -> tuple[Tensor, Tensor]:
    """From the sums of w y z, w z and w z^2: the power, and whether float32 resolves it."""
    c, s = window.real, window.imag
    cc, ss, cs = (
        (1 + double.real) / 2 - c * c,
        (1 - double.real) / 2 - s * s,
        double.imag / 2 - c * s,
    )
    # The better-determined term first, then what the other adds to it, as in `exact_power`.
    swap, first, second = ss > cc, torch.maximum(cc, ss), torch.minimum(cc, ss)
    main, other = signal.imag.where(swap, signal.real), signal.real.where(swap, signal.imag)
    remaining = second - cs * cs / first
    added = ((other - main * cs / first) ** 2 / remaining).where(remaining > SINGULAR, 0)
    power = (main * main / first + added).where(first > SINGULAR, 0)
    return power.clamp(max=1), cc * ss - cs * cs > MIN_VARIANCE * (cc + ss + MIN_VARIANCE)


class Batch:
    """Curves on a device, padded to one length with points of no weight."""

    def __init__(self, series: Sequence[Series], device: torch.device | str) -> None:
        padded = np.zeros((3, len(series), max(len(own.time) for own in series)))
        for row, own in enumerate(series):
            padded[:, row, : len(own.time)] = own.time, own.weight * own.residual, own.weight
        self.time, self.signal, self.weight = torch.from_numpy(padded).to(device)

    def exact_power(self, curve: Tensor, frequency: Tensor) -> Tensor:
        """float64 sums, for each pair of a curve and a frequency."""
        size, parts = max(_DIRECT_TERMS_AT_ONCE // self.time.shape[1], 1), []
        for rows, own in zip(curve.split(size), frequency.split(size), strict=True):
            z = _phasors(own[:, None] * self.time[rows], torch.float64)
            terms = self.signal[rows] * z, self.weight[rows] * z, self.weight[rows] * z * z
            parts.append(_power(*(term.sum(1) for term in terms))[0])
        return torch.cat(parts).float()

    def dense_power(self, settings: PeriodogramSettings) -> Tensor:
        """(curves, frequencies). It waits for the device once, to list the unresolved ones."""
        start, step = settings.min_frequency, settings.frequency_step
        index = torch.arange(settings.frequencies, dtype=torch.float64, device=self.time.device)
        coarse, fine = start + step * index[::_FINE], step * index[:_FINE]
        shape = 3, len(self.time), len(coarse), len(fine)
        sums = torch.zeros(shape, dtype=torch.complex64, device=index.device)
        columns = (own.split(_POINTS_AT_ONCE, 1) for own in (self.time, self.signal, self.weight))
        for time, signal, weight in zip(*columns, strict=True):
            left = _phasors(
                coarse[:, None] * time[:, None], torch.float32
            )  # (curves, coarse, points)
            right = _phasors(time[..., None] * fine, torch.float32)  # (curves, points, fine)
            weighted = left * weight.float()[:, None]
            sums[0] += (left * signal.float()[:, None]) @ right
            sums[1] += weighted @ right
            sums[2] += (weighted * left) @ (right * right)
        power, resolved = _power(*sums.flatten(2)[..., : len(index)])
        curve, place = (~resolved).nonzero().T
        return power.index_put_(
            (curve, place), self.exact_power(curve, start + step * index[place])
        )
