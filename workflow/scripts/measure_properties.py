import pandas as pd

from twinlight.curves.cache import Shards
from twinlight.periodogram.settings import PeriodogramSettings
from twinlight.pipeline.job import job
from twinlight.properties.features import features
from twinlight.properties.measure import measure
from twinlight.tables import write_parquet

with job(globals()) as rule:
    settings = PeriodogramSettings(**rule.params.periodogram)
    shards = Shards(rule.input.curves)
    parts = [measure(shard, features, settings, rule.threads) for shard in shards]
    write_parquet(pd.concat(parts), rule.output.properties)
