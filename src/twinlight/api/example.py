"""A folder of simulated light curves, to try the commands on."""

import logging
from pathlib import Path

from twinlight.core.errors import TwinlightError
from twinlight.core.files import replacing
from twinlight.io.listing import SIMULATED
from twinlight.io.writing import csv_text, write_csv
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

_LABELS_A_CLASS = 10

log = logging.getLogger(__name__)


def write_example(folder: Path) -> None:
    if folder.exists():
        raise TwinlightError(f"{folder} exists. Name a new folder.")
    ((curves, labels),) = simulate(SimulateSettings(sources=420, bands=("g", "r")))
    for source_id, rows in curves.to_frame().groupby("source_id"):
        rows = rows.rename(columns={"time": "hmjd"})[["hmjd", "band", "mag", "mag_err"]]
        with replacing(folder / "curves" / f"{source_id}.csv") as file:
            file.write_text(SIMULATED + csv_text(rows.round({"hmjd": 5, "mag": 3, "mag_err": 3})))
    few = labels.groupby("class").head(_LABELS_A_CLASS)
    write_csv(few[["source_id", "class"]], folder / "labels.csv")
    log.info(
        "Wrote %d SIMULATED light curves to %s, with labels for %d.", len(labels), folder, len(few)
    )
