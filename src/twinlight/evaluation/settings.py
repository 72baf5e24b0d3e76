"""Settings of the probes."""

from pydantic import Field

from twinlight.settings import Settings


class ProbeSettings(Settings):
    """Madarász et al., Sect. 3.4.1. The paper gives no C; 1 is scikit-learn's default."""

    c: float = Field(1.0, gt=0)
    standardise: bool = True
    folds: int = Field(5, ge=2, le=20)
    max_sources: int = Field(50_000, ge=100)  # above the paper's sample; an SVM's time is quadratic
