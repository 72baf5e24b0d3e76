"""Random runs, changed settings, failures and kills in one folder, against fresh folders.

TWINLIGHT_SEQUENCES=10 tries ten seeds, each with every kind of event.
"""

import os
import random
import shutil
import signal
import time
from functools import cache

import pandas as pd
import pytest
from helpers import Folder, kill, read_until

# The first value is the one at the start. Each setting belongs to another stage.
CHOICES = {
    "train__epochs": (2, 3),
    "best__whitening": (0.5, 0.1),
    "preprocess__min_points": (50, 70),
    "probe__c": (1, 0.001),
}
EVENTS = ["run", "one target", "fail", "SIGTERM", "SIGKILL", "other labels"]
SEEDS = int(os.environ.get("TWINLIGHT_SEQUENCES", 1))
MOMENTS = ("Execute 1 jobs", "Finished jobid", "Epoch 1/", "Rule: embed_curves")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_folder_equals_a_fresh_run_or_has_lost_nothing(stars, seed):
    rng, folder = random.Random(seed), Folder(stars)
    pd.read_csv(stars / "labels.csv")[:45].to_csv(stars / "fewer.csv", index=False)

    @cache
    def fresh(labels, **settings):
        shutil.rmtree((other := Folder(stars, "fresh")).out, ignore_errors=True)
        other.run(labels=labels, **settings)
        return other.published()

    settings, labels = {key: own[0] for key, own in CHOICES.items()}, "labels.csv"
    folder.run(**settings)
    trained = set()
    for event in [*rng.sample(EVENTS, len(EVENTS) if SEEDS > 1 else 3), "same"]:
        before, key = folder.published(), rng.choice(list(CHOICES))
        trained.add((labels, settings["train__epochs"], settings["preprocess__min_points"]))
        other = next(own for own in CHOICES[key] if own != settings[key])
        change = {} if event == "same" else {key: other}
        if event == "fail":
            folder.run(labels=labels, train__learning_rate="1e9", ok=False, **change)
            assert folder.published() == before
            continue
        if event.startswith("SIG"):
            process = folder.start(labels=labels, **change)
            read_until(process, rng.choice(MOMENTS))
            time.sleep(rng.random())
            kill(process, getattr(signal, event))
            # It may have got as far as publishing, which is all or nothing.
            if process.returncode and folder.published() == before:
                continue
            output = folder.run(labels=labels, **change)
        else:
            labels = "fewer.csv" if event == "other labels" else labels
            output = folder.run(*["model"] * (event == "one target"), labels=labels, **change)
        settings |= change
        assert folder.published() == fresh(labels, **settings), (event, settings)
        if (labels, settings["train__epochs"], settings["preprocess__min_points"]) in trained:
            assert "Training on" not in output
