"""`fit`: training in this process, by the same steps as `twinlight run`."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from twinlight.analysis.classifier import own_classifier
from twinlight.analysis.settings import SplitSettings
from twinlight.analysis.split import assign_split, split_facts, training_sources
from twinlight.api.loading import load
from twinlight.api.source import Source
from twinlight.core.parallel import usable_cores
from twinlight.core.settings import checked, merged
from twinlight.curves.cache import Shards, read_source_ids
from twinlight.io.formats import is_path
from twinlight.io.labels import labels_for
from twinlight.io.listing import is_example
from twinlight.io.rows import Columns
from twinlight.models.encoder import Encoder
from twinlight.models.families import OWN_DATA_RECIPE, RecipeSettings, with_start
from twinlight.models.machine import Device, Machine
from twinlight.models.training.sample import Sample

log = logging.getLogger(__name__)


class _FitSettings(RecipeSettings):
    split: SplitSettings = SplitSettings()


def fit(
    curves: Any,
    labels: Any = None,
    *,
    start: Any = None,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    name: str = "curves",
    columns: Columns = None,
    threads: int | None = None,
    device: Device = "auto",
) -> Encoder:
    """Train a model in this process, with no Snakemake and no folder of results.

    Parameters
    ----------
    curves, columns, threads
        As for `embed`, but not embeddings.
    labels
        A file or table of `source_id` and `class`. With two classes or more, the model gets a
        classifier. As in `twinlight run`, 15% of the labelled sources are held out of both for
        testing; the setting `split.test` changes that.
    start
        A model to adapt, as `--from` does: `sky`, a folder or an `Encoder`.
    recipe
        `best`, `paper` or `falco`. The default is that of `start`, or else `best`.
    settings
        Those of the model, its preprocessing, the split or `keep_flagged`, such as
        `{"train.epochs": 5}`.
    name
        What the model records as the name of its training data.
    device
        `auto` takes a GPU if there is one; or `cpu`, or `cuda`.

    Returns
    -------
    Encoder
        Give it as the `model` of any other function, or store it with `.save(folder)`.
    """
    with TemporaryDirectory(prefix="twinlight-") as scratch:
        if isinstance(start, Encoder):
            start.save(start := Path(scratch, "start"))
        named = {"start": start and str(start), "recipe": recipe}
        given = merged({key: own for key, own in named.items() if own}, settings or {})
        given = given if given.get("start") else {"recipe": OWN_DATA_RECIPE} | given
        chosen = checked(_FitSettings, with_start(given))
        family, own, cleaning = chosen.family, chosen.of_model(), chosen.of_cleaning()
        raw, clean = Path(scratch, "raw"), Shards(Path(scratch, "clean"))
        machine = Machine(threads, device, arrays=Path(scratch))
        Source(curves, None, columns, chosen.keeps_flagged_rows).cached(raw)
        table = labels_for(read_source_ids(raw), labels)
        family.clean_survey(raw, clean.folder, cleaning, threads or usable_cores())
        usable = table["source_id"].isin(read_source_ids(clean.folder)).to_numpy()
        table["split"] = assign_split(table, usable, chosen.split, family.splits_by_class)
        seen = training_sources(table, family.learns_from_classes(own))
        model = family.train(
            Sample(clean, seen), own, machine, load(chosen.start) if chosen.start else None
        )
        dataset = {
            "name": name,
            "simulated": is_path(curves) and is_example(curves),
        } | model.dataset
        model = replace(model, cleaning=cleaning, dataset=dataset)
        model = model.finish(own, Sample(clean, table), machine)
        if split_facts(table, usable)["classes"] < 2:
            if labels is not None:
                log.warning("The model has no classifier, which needs labels of two classes.")
            return model
        embeddings = pd.concat([model.embed_clean(shard, machine) for shard in clean])
        head = own_classifier(model, embeddings, table, clean, machine)
    return replace(model, heads={"classifier": head})
