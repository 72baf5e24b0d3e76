import pandas as pd

from twinlight.curves.cache import Shards, read_manifest
from twinlight.curves.settings import PreprocessSettings
from twinlight.pipeline.job import job, model_folder
from twinlight.splithalf.settings import ModelSettings
from twinlight.splithalf.train import Sharing, train
from twinlight.tables import write_csv

with job(globals()) as rule, model_folder(rule) as (folder, checkpoints):
    store = (
        folder.parents[1] / "periodograms",
        rule.config["periodogram_cache_gb"],
        rule.params.code,
    )
    model, history = train(
        Shards(rule.input.curves),
        pd.read_parquet(rule.input.split),
        ModelSettings(**rule.params.model),
        PreprocessSettings(**read_manifest(rule.input.curves)["preprocess"]),
        rule.params.dataset,
        checkpoints,
        rule.threads,
        rule.config["device"],
        Sharing(*store) if rule.params.shares_periodograms else None,
    )
    model.save(folder)
    write_csv(history.assign(dataset=rule.wildcards.dataset), rule.output.history)
