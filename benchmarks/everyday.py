"""What is felt at once, and what grows: python benchmarks/speed.py everyday"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from timing import in_turns, process, row

import twinlight
from twinlight.analysis.graph import nearest_others
from twinlight.analysis.neighbours import Neighbours
from twinlight.io.embeddings import vectors_of
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate


def one_file(folder: Path) -> None:
    raw, _ = next(simulate(SimulateSettings(sources=14, bands=("r",))))
    raw.select(np.arange(1)).to_frame().to_csv(file := folder / "star.csv", index=False)
    sides = [
        lambda: process("twinlight", "classify", file),
        lambda: process("python", "-c", "import pandas"),
    ]
    ours, theirs = in_turns(sides, 5)
    row("`classify` of one small file, whole process", ours, 0, "`import pandas`", theirs)


def neighbours(sizes: tuple[int, ...] = (10**4, 10**5, 10**6)) -> None:
    """Each source lies between a simulated star's embedding and two of its neighbours'."""
    made = simulate(SimulateSettings(sources=2000, median_points=120, bands=("r",)))
    stars, rng = (
        vectors_of(pd.concat(twinlight.embed(raw) for raw, _ in made)),
        np.random.default_rng(0),
    )
    near = nearest_others(stars, 20)[0]
    for size in sizes:
        first = rng.integers(len(stars), size=size)
        vectors = stars[first] + 0.1 * rng.standard_normal((size, stars.shape[1]), np.float32)
        for _ in range(2):
            towards = stars[near[first, rng.integers(20, size=size)]] - vectors
            vectors += rng.random((size, 1), np.float32) / 2 * towards
        found, some = [], np.arange(1000)
        search = NearestNeighbors(n_neighbors=11).fit(vectors)
        sides = [
            lambda v=vectors, f=found: f.append(nearest_others(v, 10)[0]),
            lambda v=vectors, s=search: s.kneighbors(v[:1000]),
        ]
        ours, theirs = in_turns(sides, 1, warm=size < 10**5)
        exact = Neighbours(vectors).of(vectors[some], 10, some)[0]
        share = (found[0][some, :, None] == exact[:, None]).any(2).mean()
        work = f"Neighbours of {size:,} sources, {share:.1%} exact"
        row(work, ours, 0, "scikit-learn, scaled up", theirs * size / 1000)


def main() -> None:
    with TemporaryDirectory() as folder:
        one_file(Path(folder))
    neighbours()
