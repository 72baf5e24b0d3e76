"""The smallest whole family: an autoencoder of each source's magnitude quantiles.

tests/test_extending.py copies this folder to src/twinlight/models/toy.
"""

lazy import numpy as np
lazy import torch

from twinlight.core.settings import Settings
from twinlight.models.encoder import Encoder
lazy from twinlight.models.training.loop import Regimen, optimise

LEVELS = 9


class ToySettings(Settings):
    size: int = 4
    epochs: int = 30


def quantiles(curves):
    mags = (curves.points(index)[1] for index in range(len(curves)))
    rows = [np.quantile(mag - np.median(mag), np.linspace(0, 1, LEVELS)) for mag in mags]
    return torch.tensor(np.reshape(rows, (-1, LEVELS)), dtype=torch.float32)


class ToyTask:
    def __init__(self, network, sample, settings):
        rows = torch.cat([quantiles(shard) for shard in sample.shards])
        self.training, self.validation = (rows[sample.numbers(s)] for s in ("train", "validation"))
        self.network, self.epochs = network, settings.epochs

    def regimen(self):
        return Regimen(self.epochs, self.epochs, lambda *_: 0.02, clip_norm=1, weight_decay=0)

    def batches(self, epoch):
        return [self.training]

    def loss(self, rows):
        return (self.network(rows) - rows).square().mean()

    def backward(self, batch):
        self.network.zero_grad()
        (loss := self.loss(batch)).backward()
        return {"loss": loss.item()}

    def validate(self):
        return {"loss": self.loss(self.validation).item()}


class ToyEncoder(Encoder):
    family = recipe = section = "toy"
    settings_type = ToySettings

    @classmethod
    def new_network(cls, settings, bands):
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            sizes = (LEVELS, settings.size), (settings.size, LEVELS)
            return torch.nn.Sequential(*(torch.nn.Linear(*own) for own in sizes))

    @classmethod
    def learn(cls, network, sample, settings, pool):
        return optimise(ToyTask(network, sample, settings), pool.machine.checkpoint), {}

    def embed_shard(self, clean, pool):
        vectors = self.network[0](quantiles(clean).to(pool.device)).detach().cpu().numpy()
        return {"source_id": clean.source_id, "embedding": list(vectors)}
