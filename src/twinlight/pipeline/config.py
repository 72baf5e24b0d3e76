"""The workflow's whole configuration, checked before any job runs."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, StringConstraints, ValidationError, model_validator

from twinlight.archives.settings import ArchiveSettings, KeplerSettings, ZtfSettings
from twinlight.curves.columns import ColumnSettings
from twinlight.curves.settings import PreprocessSettings
from twinlight.errors import TwinlightError
from twinlight.evaluation.settings import ProbeSettings
from twinlight.evaluation.split_settings import SplitSettings
from twinlight.falco.settings import GptSettings
from twinlight.falco.task_settings import FalcoSettings
from twinlight.paper.settings import FigureSettings, SweepSettings, UmapSettings
from twinlight.pipeline.project import PROJECT
from twinlight.settings import Settings
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.splithalf.settings import ModelSettings, with_recipe_defaults
from twinlight.training.settings import Device

RESERVED_NAMES = ("falco", "model", "kepler_labels")  # other folders of results/
DATASET_PATTERN = r"[A-Za-z0-9][\w-]*"
DatasetName = Annotated[str, StringConstraints(pattern=f"^{DATASET_PATTERN}$")]


class Stages(ModelSettings):
    """The settings that may differ from one dataset to the next."""

    columns: ColumnSettings = ColumnSettings()
    preprocess: PreprocessSettings = PreprocessSettings()
    split: SplitSettings = SplitSettings()
    probe: ProbeSettings = ProbeSettings()
    hierarchy: str | None = None
    falco: FalcoSettings = FalcoSettings()
    sweeps: SweepSettings = SweepSettings()
    umap: UmapSettings = UmapSettings()
    figures: FigureSettings = FigureSettings()

    @model_validator(mode="before")
    @classmethod
    def _recipe_defaults(cls, given: Any) -> Any:
        return given  # `Config.stages` adds them last, since a variant may change the recipe

    def of_model(self) -> dict[str, Any]:
        return self.model_dump(include=set(ModelSettings.model_fields))


class Dataset(Settings):
    """Where curves come from, and the settings that suit them unless the config says otherwise."""

    simulate: SimulateSettings | None = None
    simulate_kepler: SimulateKeplerSettings | None = None
    curves: str | None = None
    ztf: ZtfSettings | None = None
    kepler: KeplerSettings | None = None
    labels: str | None = None
    flares: str | None = None
    simbad: bool = False
    kepler_sample: DatasetName | None = None
    period_sample: DatasetName | None = None
    yso_sample: DatasetName | None = None
    defaults: Stages = Stages()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (
            sum(
                map(bool, (self.simulate, self.simulate_kepler, self.curves, self.ztf, self.kepler))
            )
            != 1
        ):
            raise ValueError(
                "give exactly one of simulate, simulate_kepler, curves, ztf and kepler"
            )
        if self.is_simulated and (self.labels or self.flares or self.simbad):
            raise ValueError("simulated sources bring their own labels and SIMBAD types")
        return self

    @property
    def is_simulated(self) -> bool:
        return bool(self.simulate or self.simulate_kepler)

    @property
    def archive(self) -> ZtfSettings | KeplerSettings | None:
        return self.ztf or self.kepler


def is_labelled(dataset: Dataset) -> bool:
    """Whether the dataset has classes to score against."""
    table = dataset.labels or (dataset.archive and dataset.archive.targets)
    if not table:
        return bool(dataset.simulate or dataset.ztf)
    from twinlight.curves.labels import label_columns  # pandas is slow to import

    return "class" in label_columns(table)


class Config(Stages):
    dataset: DatasetName
    datasets: dict[DatasetName, Dataset]
    device: Device = "auto"
    ranks: int = Field(1, ge=1, le=64)
    embedding_jobs: int = Field(1, ge=1, le=10_000)
    archives: ArchiveSettings
    cache_dir: str = "cache"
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

    def stages(self, dataset: str, overrides: Mapping[str, Any] | None = None) -> Stages:
        """The paper's values, then the dataset's defaults, then the config, then `overrides`."""
        given = self.model_dump(include=set(Stages.model_fields), exclude_unset=True)
        defaults = self.datasets[dataset].defaults.model_dump(exclude_unset=True)
        if self.datasets[dataset].curves:
            defaults = {"recipe": "best"} | defaults
        return Stages(**with_recipe_defaults(merged(merged(defaults, given), overrides or {})))

    def facts(self, dataset: str) -> dict[str, Any]:
        """What a model records of its training data."""
        return {"name": dataset, "simulated": self.datasets[dataset].is_simulated}

    def is_papers(self, dataset: str) -> bool:
        """Whether the dataset is the whole sample of Madarász et al., as near as it can be had."""
        ztf, paper = self.datasets[dataset].ztf, ZtfSettings()
        if not ztf or ztf.targets or self.limit or self.datasets[dataset].labels:
            return False
        catalogue = ztf.catalogue.model_copy(update={"version": paper.catalogue.version})
        return (ztf.release, catalogue) == (paper.release, paper.catalogue)

    def is_falcos(self, dataset: str) -> bool:
        """Whether the dataset is all of Kepler with FALCO's labels, and the model the paper's."""
        own, network = self.datasets[dataset], self.stages(dataset).falco.network
        whole = own.kepler and not (own.kepler.targets or own.labels or own.flares or self.limit)
        return bool(whole) and network == GptSettings(size="xlarge")

    def label(self, dataset: str) -> str:
        """The dataset's name in tables, which never hides that it is simulated or a sample."""
        if self.limit and self.datasets[dataset].archive:
            return f"{dataset} (limit {self.limit})"
        hidden = self.facts(dataset)["simulated"] and "simulated" not in dataset
        return f"{dataset} (simulated)" if hidden else dataset


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with nested `overrides`, whose keys may be dotted: `{"train.epochs": 3}`."""
    result = dict(base)
    for dotted, value in overrides.items():
        key, _, rest = str(dotted).partition(".")
        value = {rest: value} if rest else value
        if isinstance(value, Mapping):
            value = merged(result[key] if isinstance(result.get(key), Mapping) else {}, value)
        result[key] = value
    return result


def setting_names(settings: type[Settings] = Config, prefix: str = "") -> list[str]:
    """Every dotted key, with `NAME` standing for a dataset's or a table's."""
    names = []
    for name, field in settings.model_fields.items():
        kinds = [field.annotation, *getattr(field.annotation, "__args__", ())]
        groups = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Settings)]
        names.append(prefix + name)
        if groups and name != "defaults":
            step = f"{name}.NAME" if name in ("datasets", "label_tables") else name
            names += setting_names(groups[0], f"{prefix}{step}.")
    return names


def check_config(raw: Mapping[str, Any]) -> Config:
    """The config, or an error that names each misspelt key and impossible value."""
    try:
        config = Config.model_validate(raw)
        for dataset in config.datasets:
            if config.stages(dataset).preprocess.band == "all":
                raise TwinlightError(
                    "preprocess.band names one band. Leave it out, and recipe best uses them all."
                )
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden" and "." in str(problem["loc"][-1]):
                # Snakemake would merge it beside the nested key, and either might win.
                lines.append(f"{key}: in a config file, nest the parts of a name, with no dots")
            elif problem["type"] == "extra_forbidden":
                guesses = get_close_matches(key, setting_names(), 1)
                hint = f"; did you mean {guesses[0]}?" if guesses else ""
                lines.append(f"{key}: there is no such setting{hint}")
            elif problem["type"] == "value_error":
                lines.append(f"{key or 'config'}: {problem['ctx']['error']}")
            else:
                lines.append(f"{key}: {problem['msg']}, not {problem['input']!r:.80}")
        raise TwinlightError(
            "The configuration is wrong (config/README.md lists every setting):\n  "
            + "\n  ".join(lines)
        ) from None
    return config


def read_config_files(files: Sequence[Path]) -> dict[str, Any]:
    """Merged as Snakemake merges them, and not yet checked."""
    from snakemake.utils import update_config

    raw: dict[str, Any] = {}
    for path in files:
        try:
            update_config(raw, yaml.safe_load(path.read_bytes()) or {})
        except (yaml.YAMLError, AttributeError) as error:
            raise TwinlightError(f"{path} is not a YAML file of settings: {error}") from error
    return raw


def load_config(files: Sequence[Path] = (), changes: Mapping[str, Any] | None = None) -> Config:
    """The config that the Snakefile would see, given these extra files and changes."""
    always = PROJECT / "config/config.yaml", PROJECT / "config/archives.yaml"
    return check_config(merged(read_config_files([*always, *files]), changes or {}))
