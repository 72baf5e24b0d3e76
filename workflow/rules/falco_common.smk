from twinlight.falco.paper.items import FIGURES as FALCO_FIGURES, TABLES as FALCO_TABLES
from twinlight.pipeline.falco_plan import PATTERN, FalcoPlan, model_settings, variant

# results/falco/ comes from the configured dataset's Kepler sample, or from that dataset itself.
KEPLER = CONFIG.datasets[CONFIG.dataset].kepler_sample or CONFIG.dataset


wildcard_constraints:
    gpt=PATTERN,


def falco_setting(group):
    return lambda wildcards: getattr(stages_of(wildcards).falco, group).model_dump()


def flare_threshold(wildcards):
    """Only for the items that use it."""
    uses_it = "flare_predictions" in FalcoPlan.items[wildcards.item].inputs
    return stages_of(wildcards).falco.flare_threshold if uses_it else None


def main_falco(dataset, pattern):
    return f"{RESULTS}/{dataset}/falco/{pattern.format(variant(CONFIG.stages(dataset).falco))}"


def of_main_falco(pattern):
    return lambda wildcards: main_falco(wildcards.dataset, pattern)


def kepler_label_files(wildcards):
    """The dataset's own labels and flares; for MAST's stars, the papers' catalogues otherwise."""
    dataset, work = dataset_of(wildcards), f"{RESULTS}/{wildcards.dataset}"
    files = {"flares": dataset.flares} if dataset.flares else {}
    if dataset.simulate_kepler:
        files["flares"] = f"{work}/flares.parquet"
    if dataset.kepler and not (dataset.labels or is_labelled(dataset)):
        names = "audenaert2021", "paunzen2024", "yu2018", "yu2020", "mathur2017", "yang2019"
        return files | {name: f"{RESULTS}/kepler_labels/{name}.parquet" for name in names}
    return files | {"labels": f"{work}/labels.parquet"}


def falco_facts_of(dataset):
    return read_json(checkpoints.split_stars.get(dataset=dataset).output.facts)


def falco_plan(dataset):
    return FalcoPlan(CONFIG, dataset, RESULTS, falco_facts_of)


def falco_plan_of(wildcards):
    return falco_plan(wildcards.dataset)


def falco_item_inputs(wildcards):
    return falco_plan_of(wildcards).inputs(wildcards.item)


def falco_cells(wildcards):
    names = falco_plan_of(wildcards).files("cells/{}.parquet")
    return [f"{RESULTS}/{wildcards.dataset}/falco/{name}" for name in names]


def falco_app_targets(_):
    heads, tasks = {"class": "classifier", "logg": "logg", "flare": "flare"}, falco_facts_of(
        KEPLER
    )["tasks"]
    names = [f"model/{head}.safetensors" for task, head in heads.items() if task in tasks]
    return [
        f"{PUBLISHED}falco/{name}" for name in ("model/model.json", "embeddings.parquet", *names)
    ]


def falco_everything(_):
    plan = falco_plan(KEPLER)
    names = [*plan.files("{}.csv", "{}.png"), *plan.files(None, "{}.pdf"), "comparison.csv"]
    names += ["dropped.csv"]
    names += ["logg.csv"] if "logg" in falco_facts_of(KEPLER)["tasks"] else []
    return [*(f"{PUBLISHED}falco/{name}" for name in names), *falco_app_targets(_)]


def reported_kepler(dataset):
    """The Kepler sample whose results join this dataset's report and comparison, as a list."""
    sample = CONFIG.datasets[dataset].kepler_sample
    return [sample] if sample and CONFIG.with_falco else []
