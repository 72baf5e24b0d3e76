import pandas as pd

from twinlight.curves.bands import choose_band
from twinlight.curves.cache import Shards, read_manifest
from twinlight.curves.settings import PreprocessSettings
from twinlight.periodogram.settings import PeriodogramSettings
from twinlight.pipeline.job import job
from twinlight.properties.recovery import recover_periods
from twinlight.tables import write_parquet

with job(globals()) as rule:
    preprocessing = PreprocessSettings(**rule.params.preprocess)
    periods = recover_periods(
        Shards(rule.input.curves),
        choose_band(read_manifest(rule.input.curves)["curves_by_band"], preprocessing.band),
        pd.read_parquet(rule.input.labels).set_index("source_id")["period"],
        rule.params.widths,
        preprocessing,
        PeriodogramSettings(**rule.params.periodogram),
        rule.threads,
    )
    write_parquet(periods, rule.output.periods)
