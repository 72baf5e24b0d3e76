import time

import pandas as pd

from twinlight.falco.model import FalcoModel
from twinlight.falco.tasks import for_tasks
from twinlight.falco.windows import stars_curves
from twinlight.pipeline.job import job
from twinlight.tables import write_parquet
from twinlight.training.saved import open_model

with job(globals()) as rule:
    model, stars = (
        open_model(rule.input.model, FalcoModel.restore),
        pd.read_parquet(rule.input.stars),
    )
    if rule.wildcards.which == "tasks":
        stars = for_tasks(stars)
    parts, seconds = [], 0.0
    for curves in stars_curves(rule.input.prepared, stars["source_id"]):
        started = time.perf_counter()
        parts.append(model.embed_prepared(curves, rule.threads, rule.config["device"]))
        seconds += time.perf_counter() - started
    table = pd.concat(parts)
    table.attrs["seconds_per_star"] = seconds / max(len(table), 1)
    write_parquet(table, rule.output.embeddings)
