"""The workflow's whole configuration, checked before any job runs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from twinlight.analysis.settings import ProbeSettings, SplitSettings, UmapSettings
from twinlight.archives.settings import (
    CACHE_DIR,
    ArchiveSettings,
    FetchSettings,
    KeplerSettings,
    ZtfSettings,
)
from twinlight.bundle.kepler.settings import KeplerHeadSettings
from twinlight.core.errors import TwinlightError
from twinlight.core.project import PROJECT
from twinlight.core.run import RESERVED_NAMES, Run
from twinlight.core.settings import Settings, checked, merged, read_settings
from twinlight.io.columns import ColumnSettings
from twinlight.io.listing import is_example
from twinlight.models.families import OWN_DATA_RECIPE, RecipeSettings, with_start
from twinlight.models.machine import Device
from twinlight.models.sky.settings import BundleSettings
from twinlight.papers.falco.settings import FalcoPaperSettings
from twinlight.papers.splithalf.settings import FigureSettings, SweepSettings
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.settings import SimulateSettings

DatasetName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*$")]


class DatasetSettings(RecipeSettings):
    """The settings that may differ from one dataset to the next."""

    columns: ColumnSettings = ColumnSettings()
    split: SplitSettings = SplitSettings()
    probe: ProbeSettings = ProbeSettings()
    hierarchy: str | None = None
    falco: FalcoPaperSettings = FalcoPaperSettings()
    sweeps: SweepSettings = SweepSettings()
    umap: UmapSettings = UmapSettings()
    figures: FigureSettings = FigureSettings()


class Dataset(Settings):
    """Where curves come from, and the settings that suit them unless the config says otherwise."""

    simulate: SimulateSettings | None = None
    simulate_kepler: SimulateKeplerSettings | None = None
    curves: str | tuple[str, ...] | None = None
    ztf: ZtfSettings | None = None
    kepler: KeplerSettings | None = None
    fetch: FetchSettings | None = None
    labels: str | None = None
    flares: str | None = None
    simbad: bool = False
    kepler_sample: DatasetName | None = None
    period_sample: DatasetName | None = None
    yso_sample: DatasetName | None = None
    defaults: DatasetSettings = DatasetSettings()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        origins = (
            self.simulate,
            self.simulate_kepler,
            self.curves,
            self.ztf,
            self.kepler,
            self.fetch,
        )
        if sum(map(bool, origins)) != 1:
            raise ValueError(
                "give exactly one of simulate, simulate_kepler, curves, ztf, kepler and fetch"
            )
        if self.is_simulated and (self.labels or self.flares or self.simbad):
            raise ValueError("simulated sources bring their own labels and SIMBAD types")
        return self

    @property
    def is_simulated(self) -> bool:
        return bool(self.simulate or self.simulate_kepler)

    @property
    def places(self) -> list[str]:
        """The files, folders and patterns of `curves`."""
        return [self.curves] if isinstance(self.curves, str) else list(self.curves or ())

    @property
    def archive(self) -> ZtfSettings | KeplerSettings | None:
        return self.ztf or self.kepler


class Config(DatasetSettings):
    dataset: DatasetName
    datasets: dict[DatasetName, Dataset]
    device: Device = "auto"
    ranks: int = Field(1, ge=1, le=64)
    embedding_jobs: int = Field(1, ge=1, le=10_000)
    archives: ArchiveSettings
    surveys: str | None = None
    bundle: BundleSettings = BundleSettings()
    kepler_heads: KeplerHeadSettings = KeplerHeadSettings()
    cache_dir: str = CACHE_DIR
    with_falco: bool = True
    periodogram_cache_gb: float = Field(5, ge=0)
    limit: int | None = Field(None, ge=1)
    pathvars: dict[str, str] = {}  # noqa: RUF012 (Snakemake's own key; pydantic copies defaults)

    @model_validator(mode="after")
    def _named_datasets_exist(self) -> Self:
        named: dict[str, str | None] = {"dataset": self.dataset}
        for name, dataset in self.datasets.items():
            if name in RESERVED_NAMES:
                raise ValueError(f"results/{name} has another use, so rename that dataset")
            for sample in ("period_sample", "yso_sample", "kepler_sample"):
                named[f"datasets.{name}.{sample}"] = getattr(dataset, sample)
        for key, value in named.items():
            if value and value not in self.datasets:
                raise ValueError(f"{key} is {value}, but datasets has {list(self.datasets)}")
        return self

    @cached_property
    def run(self) -> Run:
        published, work = (self.pathvars.get(key, "results") for key in ("published", "results"))
        return Run(Path(published), Path(work))

    @property
    def kepler_dataset(self) -> str:
        """Where results/falco/ comes from."""
        return self.datasets[self.dataset].kepler_sample or self.dataset

    def settings(self, dataset: str, overrides: Mapping[str, Any] | None = None) -> DatasetSettings:
        """The dataset's defaults, then the config, then `overrides`."""
        given = self.model_dump(include=set(DatasetSettings.model_fields), exclude_unset=True)
        defaults = self.datasets[dataset].defaults.model_dump(exclude_unset=True)
        own = merged(merged(defaults, given), overrides or {})
        if (self.datasets[dataset].curves or self.datasets[dataset].fetch) and not own.get("start"):
            own = {"recipe": OWN_DATA_RECIPE} | own
        return checked(DatasetSettings, with_start(own))

    def facts(self, dataset: str) -> dict[str, Any]:
        """What a model records of its training data."""
        own = self.datasets[dataset]
        return {"name": dataset, "simulated": own.is_simulated or any(map(is_example, own.places))}

    def label(self, dataset: str) -> str:
        """The dataset's name in tables, which never hides that it is simulated or a sample."""
        if self.limit and self.datasets[dataset].archive:
            return f"{dataset} (limit {self.limit})"
        hidden = self.facts(dataset)["simulated"] and "simulated" not in dataset
        return f"{dataset} (simulated)" if hidden else dataset


def check_config(raw: Mapping[str, Any]) -> Config:
    """The config, or an error that names each misspelt key and impossible value."""
    config = checked(Config, raw)
    for settings in map(config.settings, config.datasets):
        settings.of_model()
        if settings.preprocess.band == "all":
            raise TwinlightError(
                "preprocess.band names one band. Leave it out, and recipe best uses them all."
            )
    return config


def load_config(files: Sequence[Path] = (), changes: Mapping[str, Any] | None = None) -> Config:
    """The config that the Snakefile would see, given these extra files and changes."""
    always = PROJECT / "config/config.yaml", PROJECT / "config/archives.yaml"
    return check_config(merged(read_settings([*always, *files]), changes or {}))
