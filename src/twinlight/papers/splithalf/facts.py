"""What a dataset holds, which decides the targets that it can support."""

from typing import Any

import numpy as np
import pandas as pd

from twinlight.core.files import AnyPath
from twinlight.curves.bands import choose_band, mission, stitched
from twinlight.curves.cache import Shards, read_manifest
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings

_MIN_SOURCES = 20  # for a band's model, and for the sources that the bands share
_MAX_BANDS = 3
_BY_WAVELENGTH = ("u", "U", "B", "g", "V", "r", "R", "i", "I", "z", "y")


def describe(raw: AnyPath, labels: pd.DataFrame, settings: PreprocessSettings) -> dict[str, Any]:
    """Counts after preprocessing, by band and by class. `labels` is the table with the split."""
    stored = read_manifest(raw)["curves_by_band"]
    main = choose_band(stored, settings.band)
    bands = list(dict.fromkeys([*map(mission, stored), main]))
    parts: dict[str, list[pd.Series]] = {band: [] for band in bands}
    for shard in Shards(raw):
        for band in bands:
            clean, _ = preprocess(stitched(shard, band), band, settings)
            parts[band].append(pd.Series(clean.lengths, clean.source_id))
    points = {band: pd.concat(own) for band, own in parts.items()}

    used = labels[labels["source_id"].isin(points[main].index)]
    classified = used[used["class"] != ""]
    common, compared = classified, [main]
    for band in sorted(
        set(bands) - {main}, key=lambda band: (band not in "gri", -len(points[band]), band)
    ):
        shared = common[common["source_id"].isin(points[band].index)]
        trainable = (shared["split"].value_counts().reindex(["train", "validation"]) >= 2).all()
        if (
            len(compared) < _MAX_BANDS
            and len(shared) >= _MIN_SOURCES
            and trainable
            and band.isalnum()
        ):
            common, compared = shared, [*compared, band]
    return {
        "band": main,
        "bands": {
            band: {
                "sources": len(own),
                "median": np.median(own),
                "min": int(own.min()),
                "max": int(own.max()),
            }
            for band, own in points.items()
            if len(own)
        },
        "compared_bands": sorted(
            compared, key=lambda band: ((*_BY_WAVELENGTH, band).index(band), band)
        ),
        "common_sources": len(common),
        "classes": classified["class"].value_counts().to_dict(),
        "splits": used["split"].value_counts().to_dict(),
        "periods": int((used["period"] > 0).sum()),
        "positions": int(used["ra"].notna().sum()),
        "simbad_types": int((used["simbad_type"] != "").sum()),
    }
