import atexit
import re
import sys
import time
from pathlib import Path

from filelock import FileLock, Timeout

from twinlight.errors import TwinlightError
from twinlight.files import read_json
from twinlight.parallel import usable_cores
from twinlight.pipeline import variants
from twinlight.pipeline.config import check_config, is_labelled
from twinlight.pipeline.job import errors_since
from twinlight.pipeline.project import RESOURCES
from twinlight.pipeline.provenance import code_digest, file_stamp

try:
    CONFIG = check_config(config)
except TwinlightError as error:
    sys.exit(f"Error: {error}")
# Scripts read these from the config: they change no result, so they are not params.
config.update(
    CONFIG.model_dump(include={"archives", "cache_dir", "device", "periodogram_cache_gb", "ranks"})
)

STARTED = time.time()
LOCK = FileLock(".snakemake/twinlight.lock")
RESULTS, PUBLISHED = map(workflow.pathvars.get, ("results", "published"))
ENVIRONMENT = "../../envs/twinlight.yaml"

# `--cores 8` on a two-core machine means two. On a cluster the nodes' cores count, not these.
if workflow.is_main_process and workflow.nodes is None:
    workflow.register_resource("_cores", min(workflow._cores or 1, usable_cores()))
ALL_CORES = min(workflow._cores or 16, 16)
GPUS = int(CONFIG.device == "cuda")  # to ask a scheduler for


# One download job at a time fills a service's connections, and fails at once with no network.
workflow.register_resource("downloads", 1)


def any_of(names):
    """A wildcard constraint that matches only these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=any_of(CONFIG.datasets),
    variant=variants.PATTERN,


def datasets_with(*keys):
    """A wildcard constraint: the datasets that set any of `keys`."""
    datasets = CONFIG.datasets.items()
    return any_of(name for name, dataset in datasets if any(getattr(dataset, key) for key in keys))


def urls(*services):
    return [getattr(CONFIG.archives, service).url for service in services]


def target_list(wildcards):
    dataset = dataset_of(wildcards)
    everything = rules.fetch_label_table.output.table.format(name="mathur2017")
    return dataset.archive.targets or (everything if dataset.kepler else [])


def downloaded(suffix):
    def shards(wildcards):
        plan = Path(checkpoints.plan_downloads.get(**wildcards).output.plan)
        return [f"{plan.parent}/shards/{n}.{suffix}" for n in range(read_json(plan)["shards"])]

    return shards


def dataset_of(wildcards):
    return CONFIG.datasets[wildcards.dataset]


def stages_of(wildcards):
    return variants.stages(CONFIG, wildcards.dataset, wildcards.get("variant", variants.MAIN))


def clean_folder(dataset, variant=variants.MAIN):
    return f"{RESULTS}/{dataset}/clean/{variants.cleaning(CONFIG, dataset, variant)}"


def embedding_parts(wildcards):
    folder, count = f"{RESULTS}/{wildcards.dataset}/embeddings", CONFIG.embedding_jobs
    return [
        f"{folder}/{wildcards.variant}/{n}-of-{count}.parquet" for n in range(count) if count > 1
    ]


def clean_curves(wildcards):
    return f"{clean_folder(wildcards.dataset, wildcards.get('variant', variants.MAIN))}/curves"


def setting(group):
    """A param that holds one group of settings, so that no other group reruns the rule."""
    return lambda wildcards: getattr(stages_of(wildcards), group).model_dump()


def hierarchy_of(wildcards):
    return stages_of(wildcards).hierarchy or str(RESOURCES / "hierarchy.csv")


def configured(path):
    """A work product of the dataset now configured."""
    return f"{RESULTS}/{CONFIG.dataset}/{path}"


def weights_beside(wildcards):
    """A model's description is no use without its weights."""
    weights = wildcards.name.replace("model.json", "weights.safetensors")
    return [] if weights == wildcards.name else PUBLISHED + weights


def model_targets():
    names = ["model/model.json", "embeddings.parquet", "dropped.csv", "history.csv"]
    return [PUBLISHED + name for name in names]


def main_targets(_):
    labelled = is_labelled(CONFIG.datasets[CONFIG.dataset])
    scored = ["table2.csv", "model/classifier.safetensors"] if labelled else []
    return [*model_targets(), *(PUBLISHED + name for name in scored)]


def hold_folder():
    try:
        LOCK.acquire(timeout=0)
    except Timeout:
        sys.exit(f"Error: another run is working in {Path.cwd()}. Wait for it, or stop it.")


def say_what_was_made():
    logger.info(f"Done. The results for {CONFIG.dataset} are in {Path.cwd() / PUBLISHED}.")
    if CONFIG.facts(CONFIG.dataset)["simulated"]:
        logger.info(
            "These data are SIMULATED, so no score is comparable with the paper's. For real ones:\n"
            "  snakemake --cores 8 results/table2.csv --configfile config/paper.yaml\n"
            "  twinlight run CURVES --labels LABELS --out DIR"
        )


def repeat_errors():
    for message in errors_since(Path(RESULTS), STARTED):
        atexit.register(print, message, file=sys.stderr)  # below all of Snakemake's own output
