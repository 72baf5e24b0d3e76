import pandas as pd

from twinlight.falco.evaluate import logg_catalogue
from twinlight.falco.task_settings import HeadSettings
from twinlight.pipeline.job import job
from twinlight.tables import write_csv

with job(globals()) as rule:
    embeddings, stars = pd.read_parquet(rule.input.embeddings), pd.read_parquet(rule.input.stars)
    table, head = logg_catalogue(embeddings, stars, HeadSettings(**rule.params.heads), rule.threads)
    head.save(rule.output.head, embeddings.attrs["model_sha256"])
    write_csv(table.assign(dataset=rule.params.label), rule.output.table)
