"""The commands of docs/tutorial.md, as written."""

import re
import shlex

import pandas as pd
import requests
from helpers import ROOT, run, serving


def test_the_tutorial_goes_from_a_folder_to_a_map(tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    *commands, serve = (shlex.split(line, comments=True) for line in "".join(blocks).splitlines())
    for words in commands:
        run(*words, cwd=tmp_path)
    found = pd.read_csv(tmp_path / "classes.csv").merge(
        pd.read_csv(tmp_path / "stars/labels.csv"), on="source_id"
    )
    assert (found["class_x"] == found["class_y"]).mean() > 0.8
    with serving(*serve, cwd=tmp_path) as url:
        mapped = requests.get(f"{url}/api/map").json()
        source = requests.get(f"{url}/api/source", {"source_id": mapped["ids"][0]}).json()
    assert len(mapped["ids"]) > 400
    assert {"class", "predicted_class", "period"} <= set(mapped["colours"])
    assert [own["band"] for own in source["plots"]["bands"]] == ["g", "r"]
