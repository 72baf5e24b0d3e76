"""What to download, and what is assumed of each service (the values are in archives.yaml)."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from twinlight.core.settings import Settings

CACHE_DIR = "cache"
SEISMIC = "AST"  # in a label table's provenance
Url = Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]


class Patience(Settings):
    """How long to wait for a service, and how often to ask again."""

    connect_seconds: float = Field(8, gt=0)
    read_seconds: float = Field(300, gt=0)
    attempts: int = Field(8, ge=1, le=100)
    first_wait_seconds: float = Field(5, ge=0)
    longest_wait_seconds: float = Field(900, gt=0)


class ServiceSettings(Settings):
    url: Url
    connections: int = Field(1, ge=1, le=16)


class AlerceService(ServiceSettings):
    page_size: int = Field(1000, ge=10, le=3000)


class IrsaService(ServiceSettings):
    ids_per_request: int = Field(50, ge=1, le=300)
    route: Literal["auto", "bulk", "cones"] = "auto"
    most_cones: int = Field(200, ge=0)
    tap_url: Url
    tap_query: str
    tap_minutes: float = Field(30, gt=0)


class SimbadService(ServiceSettings):
    catalogue: str = "simbad"
    vsx_catalogue: str = "vizier:B/vsx/vsx"
    type_column: str
    radius_arcsec: float = Field(2, gt=0, le=180)


class VizierService(ServiceSettings):
    """For each kind of number, its table and then its column."""

    numbers: dict[Literal["KIC", "EPIC", "TIC"], tuple[str, str]] = {}  # noqa: RUF012


class MastService(ServiceSettings):
    data_release: int = 25


class LabelTable(Settings):
    """A table of Kepler stars, and for each column that we need, the names that it may have."""

    vizier: str | None = None
    url: Url | None = None
    member: str | None = None
    file: str | None = None
    rows: int | None = Field(None, ge=1)
    columns: dict[str, tuple[str, ...]]

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if not (self.vizier or self.url or self.file) or "kic" not in self.columns:
            raise ValueError("give one of vizier, url and file, and a column kic")
        return self


class ArchiveSettings(Settings):
    patience: Patience = Patience()
    sources_per_job: int = Field(1000, ge=1)
    alerce: AlerceService
    supernovae: ServiceSettings
    irsa: IrsaService
    simbad: SimbadService
    names: ServiceSettings
    vizier: VizierService
    mast: MastService
    portal: ServiceSettings
    label_tables: dict[Annotated[str, StringConstraints(pattern=r"^\w+$")], LabelTable]


class CatalogueSettings(Settings):
    """Madarász et al., Sect. 2.1."""

    classifier: str = "lc_classifier_BHRF_forced_phot"
    version: str = "2.1.0"
    min_probability: float = Field(0.5, ge=0, le=1)
    min_class_size: int = Field(200, ge=0)
    max_class_size: int = Field(5000, ge=1)
    classes: tuple[str, ...] = (
        *("QSO", "RRLab", "RRLc", "EB/EW", "CV/Nova", "LPV", "EA"),
        *("AGN", "DSCT", "YSO", "CEP", "RSCVn", "Blazar"),
    )
    supernovae: bool = True


class ZtfSettings(Settings):
    targets: str | None = None
    catalogue: CatalogueSettings = CatalogueSettings()
    release: int = Field(24, ge=1)
    bands: tuple[Literal["g", "r", "i"], ...] = Field(("g", "r", "i"), min_length=1)
    radius_arcsec: float = Field(1.5, gt=0, le=60)
    same_star_arcsec: float = Field(1.0, ge=0)
    oids: Literal["longest", "merged"] = "longest"
    skip: tuple[str, ...] = ()


class KeplerSettings(Settings):
    targets: str | None = None
    quarters: tuple[Annotated[int, Field(ge=0, le=17)], ...] = Field((9,), min_length=1)
    skip: tuple[str, ...] = ()


class FetchSettings(Settings):
    """A dataset that is a list of targets, as for `twinlight fetch`."""

    targets: str
    survey: str
