"""An archive's dataset in three steps: plan the shards, download each, and join them in a cache."""

import logging
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twinlight.archives.connect import Archives
from twinlight.archives.irsa import Irsa
from twinlight.archives.mast import Mast
from twinlight.archives.settings import KeplerSettings, ZtfSettings
from twinlight.archives.targets import (
    mark_duplicates,
    paper_catalogue,
    read_kepler_targets,
    read_ztf_targets,
)
from twinlight.archives.ztf import download_ztf
from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json
from twinlight.curves.container import Curves
from twinlight.io.labels import complete

type Origin = ZtfSettings | KeplerSettings
# Megabytes sent and kept: for a ZTF source in three bands, and for a quarter of a Kepler star.
_ZTF_MB, _KEPLER_MB = (0.4, 0.07), (0.47, 0.18)
_GB_AN_HOUR = {ZtfSettings: 2, KeplerSettings: 36}  # as other users report

log = logging.getLogger(__name__)


def plan(
    origin: Origin, archives: Archives, limit: int | None, all_kepler_stars: Path | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each target with its `shard` or the `status` that rules it out; and facts of the plan."""
    available: dict[str, int | None] = {}
    per_job = archives.settings.sources_per_job
    if isinstance(origin, KeplerSettings):
        if origin.targets:
            targets = read_kepler_targets(origin.targets)
        else:
            kics = pd.read_parquet(all_kepler_stars)["kic"].drop_duplicates()
            targets = complete(pd.DataFrame({"source_id": kics, "status": ""}))
        quarters = len(set(origin.quarters))
        per_job, megabytes = max(per_job // quarters, 1), np.multiply(_KEPLER_MB, quarters)
    else:
        if origin.targets:
            targets = read_ztf_targets(origin.targets)
        else:
            targets, available = paper_catalogue(archives, origin.catalogue, limit)
            targets["status"] = ""
        targets["status"] = mark_duplicates(targets, origin.radius_arcsec)
        megabytes = np.array(_ZTF_MB)
    targets.loc[targets["source_id"].isin(origin.skip), "status"] = "skipped, as configured"
    wanted = targets.index[targets["status"] == ""]
    if limit and len(wanted) > limit:  # spread over the list, which may be sorted by class
        sample = wanted[np.linspace(0, len(wanted) - 1, limit).astype(int)]
        targets, wanted = targets.drop(wanted.difference(sample)), sample
    if not len(wanted):
        raise TwinlightError(f"{origin.targets or 'The catalogue'} has no usable target.")
    targets["shard"] = pd.Series(np.arange(len(wanted)) // per_job, wanted).reindex(
        targets.index, fill_value=-1
    )
    sent, kept = megabytes * len(wanted) / 1000
    shards = int(targets["shard"].max()) + 1
    log.warning(
        "To download, less what %s already holds: %s sources in %d jobs, about %.1f GB over the "
        "network, %.1f GB on disk and %.1f hours. Stop at any time; the same command goes on from "
        "there.",
        *(archives.cache_dir, f"{len(wanted):,}", shards, sent, kept),
        sent / _GB_AN_HOUR[type(origin)],
    )
    return targets.reset_index(drop=True), {"shards": shards, "available": available}


def download(
    targets: pd.DataFrame, shard: int, origin: Origin, archives: Archives
) -> tuple[Curves, dict[str, Any]]:
    """One shard's curves, with the queries behind them and each source's oids."""
    started, own = time.time(), targets[targets["shard"] == shard]
    oids = {}
    if isinstance(origin, KeplerSettings):
        mast = Mast(archives.service("mast"))
        curves, ledgers = mast.download(own["source_id"].tolist(), origin.quarters), [mast.files]
    else:
        irsa = Irsa(archives.service("irsa"), origin.release, origin.radius_arcsec)
        curves, used = download_ztf(own, irsa, origin, targets[targets["shard"] >= 0])
        oids, ledgers = dict(zip(own["source_id"], used, strict=True)), [irsa.objects, irsa.epochs]
    log.info("Shard %d: %d of %d sources have data.", shard, len(set(curves.source_id)), len(own))
    queries = [ledger.record() for ledger in ledgers]
    return curves, {
        "queries": queries,
        "oids": oids,
        "seconds": time.time() - started,
        "finished": time.time(),
    }


def log_time_left(folder: Path, plan_file: Path, shards: int, seconds: float) -> None:
    """An estimate from this shard's `seconds`, and from those last finished under this plan."""
    written = sorted((path.stat().st_mtime, path) for path in folder.glob("[!.]*.json"))
    earlier = [path for when, path in written if when >= plan_file.stat().st_mtime]
    pace = np.mean([seconds, *(read_json(path)["seconds"] for path in earlier[-4:])])
    left = timedelta(seconds=round(pace * max(shards - len(earlier) - 1, 0)))
    log.info("%d of %d shards are done; about %s to go.", len(earlier) + 1, shards, left)


def outcomes(targets: pd.DataFrame, with_data: pd.Index, oids: dict[str, str]) -> pd.DataFrame:
    """What became of each target. None has failed, since a failure stops its shard."""
    if not len(with_data):
        raise TwinlightError(
            "The archive has no light curve for any target. Check the list, and run "
            "`twinlight doctor`."
        )
    found = pd.Series(np.where(targets["source_id"].isin(with_data), "ok", "no data"))
    status = targets["status"].where(targets["status"] != "", found)
    tally = status.str.replace(r" of .*", "", regex=True).value_counts()
    log.info("Targets: %s.", ", ".join(f"{count:,} {name}" for name, count in tally.items()))
    table = targets[["source_id", "class", "ra", "dec"]].assign(status=status)
    return table.assign(oids=table["source_id"].map(oids)) if oids else table
