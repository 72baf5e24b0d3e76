"""`Encoder`: what every family of models does.

The config imports each family for its settings, so an encoder's module keeps its imports lazy.
"""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

lazy import pandas as pd
lazy import torch
lazy from safetensors import SafetensorError
lazy from safetensors import torch as safetensors

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.core.model_files import head_file
from twinlight.core.settings import Settings, merged, only_known
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.machine import Device, Machine
from twinlight.models.saved import checksum_of, write_model
lazy from twinlight.curves.bands import ALL_BANDS, bands_to_embed, choose_band, stitched
lazy from twinlight.curves.cache import read_manifest
lazy from twinlight.curves.container import Curves
lazy from twinlight.curves.preprocess import preprocess
lazy from twinlight.curves.survey import clean_cache
lazy from twinlight.io.embeddings import FORMAT_VERSION
lazy from twinlight.io.read import as_curves
lazy from twinlight.models.head import Head
lazy from twinlight.models.training.sample import Sample
lazy from twinlight.models.workers import Workers, workers

type Table = pd.DataFrame
type Heads = Mapping[str, Head]

_LARGE_BYTES = 10**8  # of weights; past it, initialising a network only to load it takes long

log = logging.getLogger(__name__)


@contextmanager
def understood(folder: Path | None) -> Iterator[None]:
    """Around whatever interprets a saved model."""
    try:
        yield
    except (LookupError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise TwinlightError(
            f"{folder} holds a model that this twinlight cannot use ({error}). "
            "Upgrade twinlight, or restore the model's original files."
        ) from error


def packed(network: torch.nn.Module, **metadata: Any) -> bytes:
    """A network as `Encoder.weights`. `metadata` makes their checksum depend on more."""
    tensors = {name: own.cpu().contiguous() for name, own in network.state_dict().items()}
    return safetensors.save(tensors, {"with": json.dumps(metadata)} if metadata else None)


def _take_weights(network: torch.nn.Module, start: Encoder, bands: tuple[str, ...]) -> None:
    """With other bands a layer may have more inputs or fewer. Those come last."""
    theirs, ours = safetensors.load(start.weights), network.state_dict()
    shapes = [{name: own.shape for name, own in side.items()} for side in (theirs, ours)]
    if theirs.keys() != ours.keys() or (bands == start.bands and shapes[0] != shapes[1]):
        raise TwinlightError(
            f"The settings give a network of another shape than that of {start.folder}. "
            "Leave its `network` settings as they are, or start from nothing."
        )
    for name, tensor in ours.items():
        shared = tuple(
            slice(min(sizes)) for sizes in zip(*(own[name] for own in shapes), strict=True)
        )
        tensor[shared] = theirs[name][shared]


@dataclass(frozen=True, repr=False, eq=False)
class Encoder(ABC):
    """A trained model, with all that it needs to embed raw light curves.

    `twinlight.load` and `twinlight.fit` return one.

    Attributes
    ----------
    recipe : str
        The setting `recipe` that trains such a model.
    settings, cleaning
        The settings that it was trained with, and those of its preprocessing.
    bands : tuple of str
        The bands that it was trained on.
    dataset : dict
        The training data's `name`, whether they are `simulated`, and the `training_sources`.
    history : DataFrame or None
        The losses by epoch, for a model that `fit` has just made.
    """

    # What a family declares. It also gives `new_network`, `learn` and `embed_shard`.
    family: ClassVar[str]
    recipe: ClassVar[str]
    settings_type: ClassVar[type[Settings]]  # all that it reads, nested as in the config
    section: ClassVar[str] = ""  # the config's key for those, if they are not at its top
    finishing: ClassVar[tuple[str, ...]] = ()  # those of them that only `finish` reads
    unstored: ClassVar[Mapping[str, Any]] = {}  # values for any that a saved model lacks
    cleaning_type: ClassVar[type[Settings]] = PreprocessSettings
    cleaning_key: ClassVar[str] = "preprocess"
    pools_bands: ClassVar[bool] = False  # whether it trains on all bands unless one is named
    keeps_flagged: ClassVar[bool] = True  # whether a run leaves quality cuts to its cleaning
    default_start: ClassVar[str | None] = None  # a bundled model, without which it is not trained
    splits_by_class: ClassVar[bool] = False
    finishes_on_sample: ClassVar[bool] = False
    trains_in_ranks: ClassVar[bool] = False
    head_names: ClassVar[tuple[str, ...]] = ("classifier",)
    missions: ClassVar[tuple[str, ...]] = ()  # for whose stars it is meant

    weights: bytes
    settings: Any
    cleaning: Any
    bands: tuple[str, ...]
    dataset: dict[str, Any]
    learned: dict[str, Any] = field(default_factory=dict)  # JSON, beside the weights
    heads: Heads = field(default_factory=dict)
    history: Table | None = None
    folder: Path | None = None

    def __repr__(self) -> str:
        return f"Encoder(recipe={self.recipe}, bands={self.bands}, {self.dataset})"

    @classmethod
    @abstractmethod
    def new_network(cls, settings: Any, bands: tuple[str, ...]) -> torch.nn.Module: ...

    @classmethod
    @abstractmethod
    def learn(
        cls, network: Any, sample: Sample, settings: Any, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        """Train `network` in place, as a rule by `optimise`. Returns `history` and `learned`."""

    @abstractmethod
    def embed_shard(self, clean: Curves, pool: Workers) -> dict[str, Any]:
        """The columns `source_id` and `embedding`, and any others."""

    @classmethod
    def learns_from_classes(cls, settings: Any) -> bool:
        return False

    @classmethod
    def works_in_pieces(cls, settings: Any) -> bool:
        """See `workers`."""
        return True

    def finish(self, settings: Any, sample: Sample | None, machine: Machine) -> Self:
        """What follows training, apart so that a setting in `finishing` trains nothing again."""
        return replace(self, settings=settings)

    def estimates(self, embedded: Table, raw: Curves | None = None) -> Table:
        """Whatever else its heads make of each embedding, with any `flags` about that."""
        return pd.DataFrame(index=embedded.index)

    def flares(
        self, raw: Curves, band: str | None = None, threshold: float | None = None
    ) -> Table | None:
        """One row a flare; or None, if it does not look for them."""
        return None

    @classmethod
    def clean_survey(cls, raw: AnyPath, out: AnyPath, cleaning: Any, threads: int = 1) -> Table:
        """Clean one cache into another for training, and say what became of each source."""
        asked = ALL_BANDS if cls.pools_bands and cleaning.band is None else cleaning.band
        band = choose_band(read_manifest(raw)["curves_by_band"], asked)
        return clean_cache(
            raw, out, lambda shard: preprocess(stitched(shard, band), band, cleaning), threads
        )

    def clean(self, curves: Curves, band: str | None = None) -> tuple[Curves, dict[str, str]]:
        """Clean as in training. Also returns the reason for each source that may go missing."""
        curves = stitched(curves, band)
        if band is not None and band not in curves.bands:
            band = next((own for own in curves.bands if own.casefold() == band.casefold()), band)
        if band is None and self.pools_bands and self.cleaning.band in (None, ALL_BANDS):
            band = ALL_BANDS
        chosen = bands_to_embed(curves, self.bands) if band is None else band
        clean, report = preprocess(curves, chosen, self.cleaning)
        return clean, dict(zip(report["source_id"], report["reason"], strict=True))

    @classmethod
    def train(
        cls, sample: Sample, settings: Any, machine: Machine, start: Encoder | None = None
    ) -> Self:
        """The model at its best validation loss. It must be given its `cleaning`, and finished."""
        sample.check_size()
        count = len(sample.numbers("train"))
        with workers(machine, cls.works_in_pieces(settings)) as pool:
            log.info("Training on %d sources, on the %s.", count, pool.device.type.upper())
            network = cls.new_network(settings, sample.bands)
            if start:
                _take_weights(network, start, sample.bands)
            history, learned = cls.learn(network, sample, settings, pool)
        dataset: dict[str, Any] = {"training_sources": count}
        if start:
            dataset["started_from"] = f"{start.dataset.get('name')} {start.checksum[:8]}"
        facts = sample.bands, dataset, learned
        return cls(packed(network), settings, cls.cleaning_type(), *facts, history=history)

    @cached_property
    def network(self) -> Any:
        with understood(self.folder):
            is_large = len(self.weights) > _LARGE_BYTES
            with torch.device("meta" if is_large else "cpu"):
                network = self.new_network(self.settings, self.bands)
            network.load_state_dict(safetensors.load(self.weights), assign=is_large)
        return network

    @cached_property
    def checksum(self) -> str:
        return checksum_of(self.weights)

    @contextmanager
    def running(self, machine: Machine) -> Iterator[Workers]:
        """Workers, with the network on their device."""
        with workers(machine, self.works_in_pieces(self.settings)) as pool:
            self.network.to(pool.device)
            yield pool

    def embed_clean(self, clean: Curves, machine: Machine) -> Table:
        """`embed` for curves that are clean already."""
        with self.running(machine) as pool:
            columns = self.embed_shard(clean, pool)
        table = pd.DataFrame(columns | {"source_id": pd.array(columns["source_id"], "str")})
        table.attrs = {
            "format_version": FORMAT_VERSION,
            "trained_on": self.dataset,
            "model_sha256": self.checksum,
        }
        return table

    def embed(
        self,
        curves: Any,
        band: str | None = None,
        threads: int | None = None,
        device: Device = "auto",
    ) -> Table:
        """Clean raw curves as in training, and embed each source whole.

        Parameters
        ----------
        curves
            What `twinlight.read` returns or takes.
        band
            By default `recipe: best` takes all bands together, and FALCO all quarters. The paper's
            recipe takes its own band, or the best-sampled band of a source that lacks it.

        Returns
        -------
        DataFrame
            `source_id` and `embedding`, a float32 array. The recipes `paper` and `best` add the
            `band` used, and `best` the period and the other measurements of `classify`.
            `attrs["dropped"]` says why any source is missing.
        """
        curves = as_curves(curves)
        clean, reasons = self.clean(curves, band)
        table = self.embed_clean(clean, Machine(threads, device))
        kept = set(table["source_id"])
        dropped = {source_id: why for source_id, why in reasons.items() if source_id not in kept}
        table.attrs["dropped"] = dropped | dict(curves.problems)
        return table

    def save(self, folder: AnyPath) -> None:
        """Write the model and its classifier into a folder, which `twinlight.load` opens."""
        description = {
            "family": self.family,
            "recipe": self.recipe,
            "bands": list(self.bands),
            "dataset": self.dataset,
            **self.learned,
            self.cleaning_key: self.cleaning.model_dump(),
            "settings": self.settings.model_dump(),
        }
        write_model(folder, self.weights, description)
        for name, head in self.heads.items():
            head.save(head_file(folder, name), self.checksum)

    @classmethod
    def stored_settings(cls, description: dict[str, Any]) -> dict[str, Any]:
        return merged(merged({}, cls.unstored), description["settings"])

    @classmethod
    def restore(cls, weights: bytes, description: dict[str, Any], folder: Path) -> Self:
        """The reverse of `save`."""
        apart = "family", "recipe", "settings"
        rest = {key: own for key, own in description.items() if key not in apart}
        with understood(folder):
            stored = cls.stored_settings(description)
            settings = cls.settings_type(**only_known(cls.settings_type, stored))
            cleaning = cls.cleaning_type(**rest.pop(cls.cleaning_key))
            facts = tuple(rest.pop("bands")), dict(rest.pop("dataset")), rest
        checksum = checksum_of(weights)
        files = {name: head_file(folder, name) for name in cls.head_names}
        heads = {name: own for name, path in files.items() if (own := Head.open(path, checksum))}
        return cls(weights, settings, cleaning, *facts, heads, folder=folder)
