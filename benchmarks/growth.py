"""Each stage of the workflow on a file of the paper's size, and on one ten times as large."""

from pathlib import Path

from timing import row
from workload import PAPER_SOURCES, long_table, simulated, workflow

from twinlight.core.files import write_json

_MODEL = "trained/main"
# With each recipe, in order: what is timed, and the target that needs only that.
_STAGES = {
    "best": {
        "Reading": "curves",
        "Preprocessing": "clean/main/curves",
        "": "split.parquet",
        "Finding periods, and one epoch of `best`": _MODEL,
        "Finishing the model": "models/main/model.json",
        "Embedding with it, at those periods": "embeddings/main.parquet",
        "Probes": "predictions.parquet",
        "The model's classifier": "heads/classifier.safetensors",
        "UMAP": "map.parquet",
    },
    "paper": {"": "split.parquet", "One epoch of `paper`": _MODEL},
}


def _run(recipe: str, sources: int, target: str) -> tuple[float, float]:
    name = f"file_{sources}"
    dataset = {
        "curves": str(long_table(f"all_{sources}", survey=sources)),
        "labels": str(simulated(sources) / "labels.parquet"),
    }
    settings = {"recipe": recipe, "train": {"epochs": 1}}
    write_json({"dataset": name, "datasets": {name: dataset}} | settings, config := f"{name}.json")
    path = f"results/{name}/{target}"
    try:
        return workflow(path, "--forcerun", path, config=config)
    finally:
        Path(config).unlink()


def main() -> None:
    for recipe, stages in _STAGES.items():
        for work, target in stages.items():
            small, large = (_run(recipe, times * PAPER_SOURCES, target) for times in (1, 10))
            if work:
                row(f"{work}, {PAPER_SOURCES:,} sources", *small)
                row(f"The same, ten times as many: {large[0] / small[0]:.1f} times as long", *large)
