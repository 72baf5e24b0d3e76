"""What is known of each Kepler star, and which side of each split it is on (Sects. 2.2, 2.3)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinlight.analysis.settings import SplitSettings
from twinlight.analysis.split import assign_split
from twinlight.archives.settings import SEISMIC
from twinlight.core.files import AnyPath
from twinlight.io.columns import ID_NAMES, Layout
from twinlight.io.formats import read_table
from twinlight.io.values import coded_text, numbers

NON_VARIABLE = "non-variable"
ROLES = ("pretrain", "validation", "task_train", "task_test")
_NON_VARIABLES_USED = 1195  # Table 2
_SUN = {"logg": 4.438, "numax": 3090.0, "teff": 5777.0}
_FLARES = Layout(
    {"source_id": ID_NAMES, "begin": "begin start tstart", "end": "end stop tstop"},
    required=(("source_id",), ("begin",), ("end",)),
    advice="A flare table needs kic, begin and end, in the light curves' time; name one {}.",
)


def read_flares(path: AnyPath) -> pd.DataFrame:
    table, chosen = read_table(path, _FLARES)
    codes, ids = coded_text(table["source_id"], path, chosen["source_id"])
    times = {role: numbers(table[role], path, chosen[role]) for role in ("begin", "end")}
    return pd.DataFrame({"source_id": ids[codes], **times}).dropna()


def papers_labels(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`source_id, class, logg` from the catalogues of `archives.label_tables`."""
    variables, quiet = tables["audenaert2021"], tables["paunzen2024"]
    quiet = quiet[~quiet["kic"].isin(variables["kic"])].sort_values("kic")
    quiet = quiet.sample(min(_NON_VARIABLES_USED, len(quiet)), random_state=0)
    classes = pd.concat([variables, quiet.assign(**{"class": NON_VARIABLE})])
    luminous, mathur = tables["yu2020"], tables["mathur2017"]
    scaled = luminous["numax"] / _SUN["numax"] * np.sqrt(luminous["teff"] / _SUN["teff"])
    seismic = pd.concat(
        [
            tables["yu2018"],
            luminous.assign(logg=_SUN["logg"] + np.log10(scaled)),
            mathur[mathur["provenance"].str.startswith(SEISMIC)],
        ]
    ).dropna(subset="logg")
    first_of = [
        rows.drop_duplicates("kic")[["kic", name]]
        for rows, name in ((classes, "class"), (seismic, "logg"))
    ]
    return pd.merge(*first_of, "outer", "kic").rename(columns={"kic": "source_id"})


def labels_and_flares(files: Mapping[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From the files `labels` and `flares`, or from the papers' catalogues in their place."""
    tables = {name: pd.read_parquet(path) for name, path in files.items() if name != "flares"}
    labels = tables["labels"] if "labels" in tables else papers_labels(tables)
    if "flares" in files:
        return labels, read_flares(files["flares"])
    listed = tables.get("yang2019", pd.DataFrame(columns=["kic", "begin", "end"]))
    return labels, listed.rename(columns={"kic": "source_id"})[["source_id", "begin", "end"]]


def assign_roles(
    segments: pd.DataFrame, labels: pd.DataFrame, flares: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """One row for each star kept: `class, logg, has_flares, log_amplitude` and its `role`.

    Half of each labelled set is held out for the tasks, and a fifth of that for their tests. The
    other stars pre-train, but for a fifth that validate. A star has one role for all purposes.
    """
    kept = segments[segments["reason"] == ""]
    stars = np.log10(kept.groupby("source_id")["amplitude"].median()).reset_index(
        name="log_amplitude"
    )
    stars = stars.merge(labels[["source_id", "class", "logg"]], "left", "source_id")
    stars["class"] = stars["class"].astype("string").fillna("").astype("str")
    stars["has_flares"] = stars["source_id"].isin(flares["source_id"])
    sets = (
        stars["class"]
        + np.where(stars["logg"].notna(), " logg", "")
        + np.where(stars["has_flares"], " flares", "")
    )
    # The flare task needs held-out stars that never flare, which other labels usually provide.
    lacking = stars["has_flares"].sum() - ((sets != "") & ~stars["has_flares"]).sum()
    sets[sets[sets == ""].sample(frac=1, random_state=seed).index[: max(lacking, 0)]] = "quiet"

    def drawn(among: pd.Series, share: float, stream: int) -> pd.Series:
        table = pd.DataFrame({"source_id": stars["source_id"], "class": sets, "split": ""})[among]
        settings = SplitSettings(validation=share, test=0, seed=2 * seed + stream)
        chosen = assign_split(table, np.ones(len(table), bool), settings) == "validation"
        return chosen.reindex(stars.index, fill_value=False)

    held_out = drawn(sets != "", 0.5, 0)
    fifth = drawn(held_out, 0.2, 1) | drawn(~held_out, 0.2, 1)
    return stars.assign(role=np.array(ROLES)[2 * held_out.to_numpy(int) + fifth.to_numpy(int)])
