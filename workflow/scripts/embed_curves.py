import numpy as np
import pandas as pd

from twinlight.curves.cache import read_shard, shard_paths
from twinlight.pipeline.job import job
from twinlight.splithalf.model import SplitHalfModel
from twinlight.tables import write_parquet
from twinlight.training.saved import open_model

with job(globals()) as rule:
    if parts := rule.input.get("parts"):
        tables = [table for table in map(pd.read_parquet, parts) if len(table)]
    else:
        model, device = open_model(rule.input.model, SplitHalfModel.restore), rule.config["device"]
        part, count = map(int, rule.wildcards.get("part", "0-of-1").split("-of-"))
        paths = np.array_split(np.array(shard_paths(rule.input.curves)), count)[part]
        shards = filter(len, map(read_shard, paths))
        tables = [model.embed_clean(shard, rule.threads, device) for shard in shards]
    write_parquet(pd.concat(tables or [pd.DataFrame()]), rule.output.embeddings)
