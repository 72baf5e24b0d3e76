import pandas as pd

from twinlight.evaluation.probes import labelled
from twinlight.explore.classifier import fit_classifier
from twinlight.pipeline.job import job

with job(globals()) as rule:
    embeddings, labels = pd.read_parquet(rule.input.embeddings), pd.read_parquet(rule.input.split)
    vectors, rows = labelled(embeddings, labels[labels["split"] != "test"])
    head = fit_classifier(vectors, rows["class"].to_numpy(object))
    head.save(rule.output.classifier, embeddings.attrs["model_sha256"])
