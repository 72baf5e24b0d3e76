"""`twinlight run`, as a user with their own files meets it."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, run, share_compiled_code, vectors

from twinlight import load, read


@pytest.fixture
def folder(survey, tmp_path):
    folder = tmp_path / "my stars"
    folder.mkdir()
    survey[0].to_frame().to_parquet(folder / "curves.parquet")
    survey[1][["source_id", "class"]].to_csv(folder / "labels.csv", index=False)
    return folder


def test_a_wheel_runs_the_main_job_outside_the_checkout(folder, tmp_path):
    run("python", "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    share_compiled_code(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    where = "from twinlight.core.project import PROJECT; print(PROJECT)"
    assert str(tmp_path / "site") in run("python", "-c", where, env=env, cwd=folder)

    command = "twinlight run curves.parquet --out out --set train.epochs=1 --set recipe=paper"
    run(*command.split(), "--labels", "labels.csv", cwd=folder, env=env)
    assert set(pd.read_csv(folder / "out/table2.csv")["dataset"]) == {"my_stars"}
    embedded = load(folder / "out/model").embed(read(folder / "curves.parquet"))
    written = pd.read_parquet(folder / "out/embeddings.parquet")
    np.testing.assert_allclose(vectors(written), vectors(embedded), atol=1e-4)

    run(*command.split(), cwd=folder, env=env)  # now with no labels
    assert not (folder / "out/table2.csv").exists()
    assert not np.allclose(
        vectors(pd.read_parquet(folder / "out/embeddings.parquet")), vectors(written)
    )


def test_a_jobs_error_is_repeated_at_the_end(folder):
    (folder / "bad.csv").write_text("when,mag\n1,2\n")
    output = run("twinlight", "run", "bad.csv", "--out", "out", "model", cwd=folder, ok=False)
    assert "bad.csv has no time column" in output.splitlines()[-1]


def test_files_that_a_run_did_not_write_are_safe(folder):
    (folder / "embeddings.parquet").write_text("mine")
    output = run("twinlight", "run", "curves.parquet", "--out", ".", cwd=folder, ok=False)
    assert "which it did not write" in output
    assert (folder / "embeddings.parquet").read_text() == "mine"
