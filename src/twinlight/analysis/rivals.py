"""Other representations, in the form that the probes take."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from twinlight.features.handmade import NOT_FEATURES


def feature_vectors(properties: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Hand-crafted features as an embedding table, with gaps filled and heavy tails tamed.

    The test split has no say in either.
    """
    values = properties.drop(columns=["source_id", *NOT_FEATURES]).replace(
        [np.inf, -np.inf], np.nan
    )
    fitting = ~properties["source_id"].isin(labels["source_id"][labels["split"] == "test"])
    ranks = QuantileTransformer(n_quantiles=min(fitting.sum(), 200), subsample=None)
    tamed = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), ranks)
    vectors = tamed.fit(values[fitting]).transform(values)
    return pd.DataFrame({"source_id": properties["source_id"], "embedding": list(vectors)})


def with_other_bands(main: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """One row a source: the features of the main band and of each other, and the colours."""
    main = main.set_index("source_id")
    parts = [main]
    for band, own in others.set_index("source_id").groupby("band"):
        own = own.drop(columns=["band", *NOT_FEATURES])
        parts.append(
            own.assign(colour=own["median_mag"] - main["median_mag"]).add_prefix(f"{band} ")
        )
    return pd.concat(parts, axis=1).copy().reset_index()


def band_combinations(by_band: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each set of bands with its joined embeddings, on the sources that have all (Sect. 4.4)."""
    columns = {band: table.set_index("source_id")["embedding"] for band, table in by_band.items()}
    common = pd.concat(columns, axis=1, join="inner")
    for size in range(1, len(by_band) + 1):
        for bands in combinations(by_band, size):
            joined = np.hstack([np.stack(common[band]) for band in bands])
            yield (
                "+".join(bands),
                pd.DataFrame({"source_id": common.index, "embedding": list(joined)}),
            )
