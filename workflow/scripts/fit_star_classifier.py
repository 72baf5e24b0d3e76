import pandas as pd

from twinlight.explore.classifier import fit_classifier
from twinlight.falco.evaluate import with_vectors
from twinlight.falco.tasks import task_stars
from twinlight.pipeline.job import job

with job(globals()) as rule:
    embeddings = pd.read_parquet(rule.input.embeddings)
    stars = task_stars(pd.read_parquet(rule.input.stars), "class")
    vectors, rows = with_vectors(stars[stars["role"] != "task_test"], embeddings)
    head = fit_classifier(vectors, rows["class"].to_numpy(object))
    head.save(rule.output.classifier, embeddings.attrs["model_sha256"])
