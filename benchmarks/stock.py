"""The stock recipe: what one gets from nifty-ls and torch's own modules, used sensibly.

Views are sorted by length into padded groups of four, which is ten times faster than padding a
whole batch. It is the yardstick for `speed.py`, and the tests' independent copy of the network.
"""

from pathlib import Path

import nifty_ls
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

EDGES_DAYS = np.geomspace(0.03, 1000, 1001)
FREQUENCY = np.linspace(1 / 1000, 1 / 0.03, 200_000)
_BIN_OF = np.digitize(1 / FREQUENCY, EDGES_DAYS[1:-1])
_FIRST = np.flatnonzero(np.diff(_BIN_OF, prepend=-1))
_CENTRES = 1 / np.sqrt(EDGES_DAYS[1:] * EDGES_DAYS[:-1])


def stock_periodogram(time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray) -> np.ndarray:
    grid = {"fmin": FREQUENCY[0], "fmax": FREQUENCY[-1], "Nf": len(FREQUENCY)}
    columns = (np.asarray(column, np.float64) for column in (time, mag, mag_err))
    power = nifty_ls.lombscargle(*columns, **grid, nthreads=1).power
    maxima = np.interp(_CENTRES, FREQUENCY, power)
    maxima[_BIN_OF[_FIRST]] = np.maximum.reduceat(power, _FIRST)
    return maxima


def _conv(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    conv = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2)
    return nn.Sequential(conv, nn.GroupNorm(8, outputs))


class StockBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        first, second = _conv(inputs, outputs, 3, 2), _conv(outputs, outputs, 3, 1)
        self.main = nn.Sequential(first, nn.GELU(), nn.Dropout(0.15), second)
        self.shortcut = _conv(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return F.gelu(self.main(x) + self.shortcut(x))


class StockNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.randn(32))
        self.phase = nn.Parameter(torch.zeros(32))
        self.magnitude = nn.Linear(1, 64)
        layer = nn.TransformerEncoderLayer(
            64, 2, 128, 0.15, "gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, 2, nn.LayerNorm(64), enable_nested_tensor=False)
        self.query = nn.Parameter(torch.randn(64))
        self.pool = nn.MultiheadAttention(64, 2, batch_first=True)
        blocks = [StockBlock(*sizes) for sizes in ((16, 32), (32, 64), (64, 64), (64, 64))]
        self.resnet = nn.Sequential(_conv(1, 16, 7, 2), nn.GELU(), *blocks, nn.AdaptiveMaxPool1d(1))
        self.fusion = nn.Linear(128, 64)

    def _encode(self, views: list[Tensor]) -> Tensor:
        tokens = nn.utils.rnn.pad_sequence(views, batch_first=True)
        padding = torch.arange(tokens.shape[1]) >= torch.tensor([[len(view)] for view in views])
        angle = tokens[..., :1] * self.frequency + self.phase
        x = torch.cat([angle.sin(), angle.cos()], -1) + self.magnitude(tokens[..., 1:])
        x = self.encoder(x, src_key_padding_mask=padding)
        query = self.query.expand(len(views), 1, -1)
        return self.pool(query, x, x, key_padding_mask=padding, need_weights=False)[0][:, 0]

    def forward(self, views: list[Tensor], periodograms: Tensor) -> list[Tensor]:
        order = torch.tensor([len(view) for view in views]).argsort()
        groups = [self._encode([views[i] for i in group]) for group in order.split(4)]
        curve = torch.cat(groups)[order.argsort()]
        spectrum = self.resnet(periodograms[:, None])[..., 0]
        return [F.gelu(self.fusion(torch.cat([curve, spectrum], 1))), curve, spectrum]


def stock_preprocess(path: Path) -> pd.DataFrame:
    """The paper's preprocessing by vectorised pandas, with no Python loop over the sources."""
    table = pd.read_parquet(path)
    table = table[(table["band"] == "r") & np.isfinite(table["time"]) & (table["mag"].abs() < 40)]
    table = table.sort_values(["source_id", "time"], ignore_index=True)
    sources = table.groupby("source_id")
    table = table[(table["time"] - sources["time"].transform("median")).abs() < 20 * 365.25]
    known = table["mag_err"].where(table["mag_err"].between(0, 9, inclusive="neither"))
    table["mag_err"] = known.fillna(known.groupby(table["source_id"]).transform("median"))
    night = (~(table.groupby("source_id")["time"].diff() <= 0.3)).cumsum()
    best = table.groupby([night, np.floor(table["mag"] / 0.01)])["mag_err"].idxmin()
    table = table.loc[np.sort(best)]
    return table[table.groupby("source_id")["time"].transform("size") >= 50]
