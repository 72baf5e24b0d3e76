"""The commands of docs/tutorial.md, as written."""

import re
import shlex

import pandas as pd
import requests
from astropy.table import Table
from helpers import ROOT, run, serving


def test_the_tutorial_goes_from_a_folder_to_a_vetted_catalogue(tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    *commands, serve, vet = map(shlex.split, "".join(blocks).splitlines())
    for words in commands:
        run(*words, cwd=tmp_path)
    found = pd.read_csv(tmp_path / "classes.csv").merge(
        pd.read_csv(tmp_path / "stars/labels.csv"), on="source_id"
    )
    assert (found["class_x"] == found["class_y"]).mean() > 0.8
    with serving(*serve, cwd=tmp_path) as url:
        mapped = requests.get(f"{url}/api/map").json()
        source = requests.get(f"{url}/api/source", {"source_id": mapped["ids"][0]}).json()
        assert requests.get(f"{url}/api/summary").json()["model"]["simulated"]
        first, second, *_ = requests.post(f"{url}/api/queue", json={"kind": "suggested"}).json()[
            "ids"
        ]
        for said in (
            {"source_id": first, "class": "DSCT"},
            {"source_id": second, "verdict": "rejected"},
        ):
            requests.post(f"{url}/api/verdict", json=said).raise_for_status()
    run(*vet, cwd=tmp_path)
    vetted = Table.read(tmp_path / "vetted.fits", character_as_bytes=False).to_pandas("source_id")
    assert vetted["class"][[first, second]].to_list() == ["DSCT", "unknown"]
    assert (vetted["verdict"] != "").sum() == 2
    assert len(mapped["ids"]) > 400
    assert {"class", "predicted_class", "period"} <= set(mapped["colours"])
    assert [own["band"] for own in source["plots"]["bands"]] == ["g", "r"]
