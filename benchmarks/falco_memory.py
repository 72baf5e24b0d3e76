"""How the memory of each FALCO rule grows with the data: python benchmarks/falco_memory.py

Each rule runs at two sizes of the simulated field, and the peak of its allocations is
extended along a line to the paper's size. The network is the smallest, so what goes with its width
and weights comes on top; docs/falco.md works that out.
"""

import tracemalloc
from tempfile import TemporaryDirectory

import pandas as pd

from twinlight.core.files import read_json
from twinlight.papers.falco import flares, heads
from twinlight.simulate import kepler
from twinlight.workflow.config import load_config
from twinlight.workflow.graph import Graph
from twinlight.workflow.store import perform

QUARTERS = 2, 4
PAPERS = {"cadences": 8.3e9, "held-out windows": 3.4e6, "flare windows": 2.15e6}
GROWS_WITH = {"fit_rivals": "held-out windows", "find_flares": "flare windows"}
PRODUCTS = "classifier", "next_value", "predictions", "flare_counts", "rivals", "catalogue"
SMALL = {
    "network.size": "nano",
    "train": {"steps": 2, "validation_windows": 32},
    "heads": {"penalties": [0.001], "max_iterations": 2, "folds": 2},
}


def peaks(quarters: int, trace: bool = True) -> tuple[dict[str, int], dict[str, float]]:
    """Each rule's bytes, and the sizes that they go with."""
    with TemporaryDirectory() as folder:
        changes = {
            "dataset": "simulated_kepler",
            "datasets.simulated_kepler.simulate_kepler": {"stars": 200, "quarters": quarters},
            "falco": SMALL,
            "pathvars": {"results": folder, "published": folder},
        }
        graph, found = Graph(load_config(changes=changes), read_json), {}
        for step in graph.upstream(graph.place.path(f"falco.{own}") for own in PRODUCTS):
            if trace:
                tracemalloc.start()
            perform(step, 1, False)
            peak = tracemalloc.get_traced_memory()[1]
            found[step.stage.name] = max(peak, found.get(step.stage.name, 0))
            tracemalloc.stop()
        segments, held_out = (
            pd.read_parquet(graph.place.path(f"falco.{own}")) for own in ("segments", "held_out")
        )
        sizes = {
            "cadences": segments["cadences"].sum(),
            "held-out windows": (segments.merge(held_out)["cadences"] // 200).sum(),
            "flare windows": pd.DataFrame(graph.place.facts("falco.flare_counts")).sum(axis=None),
        }
    return found, sizes


if __name__ == "__main__":
    # Whatever is held a batch at a time must be full at both sizes, as it is at the paper's.
    kepler.SHARD_POINTS, heads._ROWS_AT_ONCE, flares._EMBEDDED_AT_ONCE = 53_000, 200, 200
    peaks(1, trace=False)  # for the imports
    (small, few), (large, many) = map(peaks, QUARTERS)
    print(few, many, sep="\n")
    for rule in small:
        unit = GROWS_WITH.get(rule, "cadences")
        slope = max(large[rule] - small[rule], 0) / (many[unit] - few[unit])
        print(
            f"{rule:20} {small[rule] / 1e6:6.1f} MB {large[rule] / 1e6:6.1f} MB "
            f"{(large[rule] + slope * PAPERS[unit]) / 1e9:6.1f} GB at the paper's {unit}"
        )
