import pandas as pd

from twinlight.curves.cache import Shards, read_source_ids
from twinlight.evaluation.probes import labelled
from twinlight.explore.classifier import fit_classifier
from twinlight.explore.novelty import background_size
from twinlight.pipeline.job import job
from twinlight.simulate.background import background
from twinlight.splithalf.model import SplitHalfModel
from twinlight.training.saved import open_model, vectors_of

with job(globals()) as rule:
    model, labels = (
        open_model(rule.input.model, SplitHalfModel.restore),
        pd.read_parquet(rule.input.split),
    )
    vectors, rows = labelled(
        pd.read_parquet(rule.input.embeddings), labels[labels["split"] != "test"]
    )
    others = None
    if count := background_size(len(rows)):
        ids = read_source_ids(rule.input.curves)
        simulated = background(Shards(rule.input.curves), ids[ids.isin(rows["source_id"])], count)
        others = vectors_of(model.embed_clean(simulated, rule.threads, rule.config["device"]))
    classes = rows["class"].to_numpy(object)
    head = fit_classifier(vectors, classes, others, rows.get("amplitude"), rule.threads)
    head.save(rule.output.classifier, model.checksum)
