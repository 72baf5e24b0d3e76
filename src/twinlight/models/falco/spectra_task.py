"""Pre-training with `coding: spectra`: on the next token, and on what a star's views share."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import only_of
from twinlight.models.falco.network import FalcoNetwork
from twinlight.models.falco.settings import SHORTEST_SPECTRUM, FalcoSettings
from twinlight.models.falco.spectra import SIZES, SPECTRUM
from twinlight.models.falco.task import Pretraining
from twinlight.models.falco.views import token_views
from twinlight.models.falco.windows import Windows, in_groups, spread_windows
from twinlight.models.training.contrast import info_nce
from twinlight.models.training.sample import Sample
from twinlight.models.workers import Workers

_MOST_WINDOWS, _MOST_OF_A_STAR = 30_000, 8
_TEMPERATURE, _LEAST_SCALE = 0.3, 0.05
_SIZES_WEIGHT, _SPECTRUM_WEIGHT = 3, 4  # for the class, and for log g


def _views(sample: Sample, split: str, settings: FalcoSettings, pool: Workers) -> Tensor:
    """`token_views` of a split's windows, or of as many as fit in memory."""
    train, ids = settings.train, sample.rows.index[sample.numbers(split)]
    most = _MOST_WINDOWS if split == "train" else train.validation_windows
    ids = ids[np.random.default_rng(train.seed).permutation(len(ids))[:most]]
    each, parts = min(most // len(ids), _MOST_OF_A_STAR), list[np.ndarray]()

    def views(item: tuple[int, Windows]) -> np.ndarray:
        rng = np.random.default_rng([train.seed, item[0]])
        return token_views(item[1], train.views, train.views, rng)

    for curves in only_of(sample.shards, ids):
        table = spread_windows(curves, settings.network.window).sample(frac=1, random_state=0)
        chosen = table.groupby(curves.source_id[table["curve"]]).head(each)
        groups = (windows for _, windows in in_groups(curves, chosen))
        parts += list(pool.on_cpu(views, enumerate(groups, len(parts))))
    if not parts:
        raise TwinlightError(f"No {split} star has {SHORTEST_SPECTRUM} cadences in a row.")
    return torch.from_numpy(np.concatenate(parts)).to(pool.device)


class SpectraTask(Pretraining):
    def __init__(
        self, network: FalcoNetwork, settings: FalcoSettings, sample: Sample, workers: Workers
    ) -> None:
        self.views, self.validation = (
            _views(sample, split, settings, workers) for split in ("train", "validation")
        )
        super().__init__(network, settings, len(self.views), workers)
        same, coding = self.views[:, : 1 + settings.train.views], network.coding
        coding.mean.copy_(same.mean((0, 1)))
        coding.scale.copy_(same.std((0, 1)) + _LEAST_SCALE)
        # What differs from one view of a star to the next is noise, and not worth rebuilding.
        weights = 1 / (coding.features(same).var(1).mean(0) + _LEAST_SCALE)
        weights[SIZES] *= _SIZES_WEIGHT
        weights[SPECTRUM] *= _SPECTRUM_WEIGHT
        self.weights = weights / weights.mean()

    def _losses(self, views: Tensor, rows: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Of the next token; of rebuilding a whole window from a part; and of finding its kin."""
        train, coding = self.settings.train, self.network.coding
        same = views[rows, rng.integers(1 + train.views, size=len(rows))]
        kin = views[rows, 1 + train.views + rng.integers(train.views, size=len(rows))]
        states, vectors = self.network.summarised(tokens := torch.cat([same, kin]))
        following = coding.out_of(self.network.norm(states))[:, :-1]
        whole = coding.features(torch.cat([views[rows, 0], kin]))
        misses = F.huber_loss(coding.rebuild(vectors).view_as(whole), whole, "none")
        first, second = coding.compare(vectors).chunk(2)
        return (
            F.huber_loss(following, coding.features(tokens)[:, 1:], delta=train.huber_delta)
            + train.rebuilding * (self.weights * misses).mean()
            + train.agreement * info_nce(first, second, _TEMPERATURE)
        )

    def backward(self, batch: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([self.settings.train.seed, batch])
        rows = rng.permutation(len(self.views))[: self.settings.train.batch_size]
        self.network.zero_grad()
        (loss := self._losses(self.views, rows, rng)).backward()
        return {"loss": loss.detach()}

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        rng, size = np.random.default_rng(0), self.settings.train.batch_size
        rows = rng.permutation(len(self.validation))
        parts = np.array_split(rows, max(len(rows) // size, 1)) * 4
        return {
            "loss": float(np.mean([self._losses(self.validation, p, rng).item() for p in parts]))
        }
