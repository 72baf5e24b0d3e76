"""Adding a family and a table, as docs/code.md says to."""

import re
import shutil

import pandas as pd
import requests
from helpers import ROOT, Checkout, run, serving, vectors


def test_a_family_is_a_folder_and_a_line_and_a_table_is_a_declaration(stars, tmp_path, monkeypatch):
    project = Checkout(tmp_path / "project", {})
    package, manual = project.folder / "src/twinlight", (ROOT / "docs/code.md").read_text()
    shutil.copytree(ROOT / "tests/toy", package / "models/toy")
    last, families = '    "falco.encoder.FalcoEncoder",\n', package / "models/families.py"
    families.write_text(
        families.read_text().replace(last, f'{last}    "toy.encoder.ToyEncoder",\n')
    )
    (table,) = re.findall(r"```python\n([^`]*@target.table[^`]*)```", manual)
    (package / "papers/splithalf/targets/counts.py").write_text(table)
    monkeypatch.setenv("PYTHONPATH", project.env["PYTHONPATH"])

    words = "run stars.parquet --labels labels.csv --out run --set recipe=toy --set toy.size=3"
    run("twinlight", *words.split(), "main", "split_sizes.csv", cwd=stars)
    assert vectors(pd.read_parquet(stars / "run/embeddings.parquet")).shape[1] == 3
    losses = pd.read_csv(stars / "run/history.csv")["validation_loss"]
    assert losses.min() < losses[0] / 2
    assert pd.read_csv(stars / "run/split_sizes.csv")["sources"].sum() == 60

    words = "classify stars.parquet --model run/model --out classes.csv"
    run("twinlight", *words.split(), cwd=stars)
    found = pd.read_csv(stars / "classes.csv").merge(
        pd.read_csv(stars / "labels.csv"), on="source_id"
    )
    assert (found["nearest_class"] == found["class_y"]).mean() > 0.7  # chance is a third

    shutil.copy(stars / "run/embeddings.parquet", few := stars / "run/few.parquet")
    pd.read_parquet(few)[:4].to_parquet(few)  # too few for a UMAP, which takes long to compile
    with serving("twinlight", "serve", few, cwd=stars) as url:
        answer = requests.get(f"{url}/api/source", {"source_id": found["source_id"][0]}).json()
    assert answer["model"]["nearest_class"] == found["nearest_class"][0]
