import pandas as pd

from twinlight.falco.flares import predict_flares
from twinlight.falco.model import FalcoModel
from twinlight.falco.task_settings import HeadSettings
from twinlight.files import write_json
from twinlight.pipeline.job import job
from twinlight.tables import write_parquet
from twinlight.training.saved import open_model

with job(globals()) as rule:
    predictions, counts, head = predict_flares(
        model := open_model(rule.input.model, FalcoModel.restore),
        rule.input.prepared,
        pd.read_parquet(rule.input.stars),
        pd.read_parquet(rule.input.flares),
        HeadSettings(**rule.params.heads),
        rule.threads,
        rule.config["device"],
    )
    write_parquet(predictions, rule.output.predictions)
    head.save(rule.output.head, model.checksum)
    write_json(counts, rule.output.counts)
