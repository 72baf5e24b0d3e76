"""Each setting is changed in turn, to see which stages' keys change with it.

A job is given nothing but what its key covers, so these are all the stages that read it. Those that
follow them run only if their inputs then come out differently.
"""

from fnmatch import fnmatchcase
from functools import reduce

import pytest
from helpers import ROOT

from twinlight import TwinlightError
from twinlight.core.settings import setting_names
from twinlight.workflow.config import Config, load_config
from twinlight.workflow.departures import FREE, Departures
from twinlight.workflow.graph import Graph
from twinlight.workflow.names import wanted

# What the checkpoints would find in a dataset that supports everything.
FACTS = {
    "classes": ["CV/Nova", "EA", "LPV", "EB/EW"],
    "band": "r",
    "compared_bands": ["g", "r"],
    "tasks": ["class", "audenaert", "logg", "flare"],
    **dict.fromkeys(["periods", "positions", "simbad_types", "tested", "shards"], 2),
}
SCENES = {
    "demo": ([], {}, ["all"], "simulated"),
    "own": ([], {"dataset": "mine", "datasets.mine.curves": "a.csv"}, ["main"], "mine"),
    "archives": ([ROOT / "config/paper.yaml"], {"with_falco": True}, ["all"], "ztf"),
}
TRAIN, FINISH = "train_model finish_model", "finish_model"
PRETRAIN = "pretrain_falco finish_falco"
PEAKS, PROBES = "measure_properties recover_periods", "probe_bands cross_validate"
HEADS = "fit_heads fit_rivals find_flares list_logg"
# The first pattern that fits a setting gives the stages that read it.
READERS = {
    "demo": {
        "datasets.NAME.simulate.*": "simulate_curves",
        "datasets.NAME.simulate_kepler.*": "simulate_kepler",
        "preprocess.*": "preprocess_curves describe_dataset recover_periods finish_model",
        "split.seed": "split_sources split_stars",
        "split.*": "split_sources",
        **dict.fromkeys(["periodogram.bins", "periodogram.empty_bins"], TRAIN),
        "periodogram.*": f"{TRAIN} {PEAKS}",
        **dict.fromkeys(["views.*", "network.*", "loss.*", "train.*"], TRAIN),
        "probe.folds": PROBES,
        **dict.fromkeys(["probe.*", "hierarchy"], f"{PROBES} probe_embeddings probe_rivals"),
        "sweeps.grid_widths_mag": "recover_periods",
        "umap.*": "project_embeddings project_stars",
        "figures.*": "draw_figure",
        "falco.prepare.*": "prepare_quarters finish_falco",
        "falco.network.window": "fit_rivals project_stars",
        "falco.network.coding": PRETRAIN,
        "falco.train.*": PRETRAIN,
        "falco.embed.*": "finish_falco",
        "falco.heads.flare_pooling": "find_flares",
        "falco.heads.amplitude": "fit_heads find_flares list_logg",
        "falco.heads.*": HEADS,
        "falco.flare_threshold": "draw_figure set_flare_threshold",
    },
    "own": {
        **dict.fromkeys(["columns.*", "keep_flagged"], "read_curves"),
        "datasets.NAME.curves": "read_curves",
        "datasets.NAME.labels": "read_labels",
        "preprocess.*": f"preprocess_curves {FINISH}",
        "split.*": "split_sources",
        "recipe": f"read_curves preprocess_curves split_sources {TRAIN} embed_curves",
        "start": f"preprocess_curves {TRAIN} embed_curves",
        **dict.fromkeys(["sky.*", "surveys", "bundle.*"], ""),  # see test_sky_making.py
        "kepler_heads.*": "",  # see test_kepler_making.py
        **dict.fromkeys(["best.whitening", "network.embedding_size"], FINISH),
        **dict.fromkeys(["train.plateau_*", "train.stop_epochs", "train.sampler"], ""),
        **dict.fromkeys(["best.*", "train.*", "periodogram.min_period_days"], TRAIN),
    },
    "archives": {
        "datasets.NAME.ztf.catalogue.*": "plan_downloads",
        **dict.fromkeys(["datasets.NAME.*.targets", "datasets.NAME.*.skip"], "plan_downloads"),
        "datasets.NAME.kepler.quarters": "plan_downloads download_curves prepare_quarters",
        "datasets.NAME.ztf.*": "plan_downloads download_curves",
        "datasets.NAME.flares": "split_stars",
        **dict.fromkeys(["limit", "archives.sources_per_job"], "plan_downloads"),
        **dict.fromkeys(["archives.alerce.url", "archives.supernovae.url"], "plan_downloads"),
        **dict.fromkeys(["archives.irsa.url", "archives.mast.url"], "download_curves"),
        "archives.mast.data_release": "download_curves",
        **dict.fromkeys(["archives.simbad.connections", "archives.simbad.vsx_catalogue"], ""),
        **dict.fromkeys(["archives.names.url", "archives.portal.url"], ""),  # see test_fetch.py
        "archives.simbad.*": "match_simbad",
        **dict.fromkeys(["archives.vizier.url", "archives.label_tables.*"], "fetch_label_table"),
    },
}
# These choose which jobs there are, and change no key of a job that stays.
CHOOSERS = (
    *("dataset", "with_falco", "embedding_jobs", "pathvars", "datasets.NAME.defaults"),
    *("datasets.NAME.simbad", "datasets.NAME.fetch.*", "datasets.NAME.*_sample", "falco.sweeps.*"),
    *("sweeps.embedding_sizes", "sweeps.frequencies", "falco.network.size", "falco.network.patch"),
)
# These change no result, and so no stage may read them.
MACHINE = (
    *("device", "ranks", "cache_dir", "periodogram_cache_gb", "archives.patience.*"),
    *("archives.*.connections", "archives.alerce.page_size", "archives.irsa.ids_per_request"),
    *("archives.irsa.route", "archives.irsa.most_cones", "archives.irsa.tap_*"),
    "archives.vizier.numbers",
)
TRIALS = (
    *(True, False, "x", "http://127.0.0.1:1/x", 2, 0.5, ["x"], {"x": "#000000"}, {"kic": ["x"]}),
    *("cpu", "none", "per_sample", "torch", "curve", "fused", "uniform", "paper", "best"),
    *("values", "steps", "float32", "mean_max", "mean", "merged", "cones", "nearest", "large"),
    *(["r"], ["EA"], ["fold"], ["large"], [4, 5], 4, "sky", "median", {"KIC": ["x", "y"]}),
)
NAMES = setting_names(Config)
LEAVES = [name for name in NAMES if not any(other.startswith(f"{name}.") for other in NAMES)]


def fits(name, patterns):
    return next((own for own in patterns if fnmatchcase(name, own)), None)


def facts(path):
    return FACTS | {"classes": 4} if "split" in path else FACTS


def keys(config, targets):
    """What each job's key is made of, but for the contents of its inputs and of its code."""
    graph = Graph(config, facts)
    steps = graph.upstream(path for part in wanted(graph, targets) for path in part())
    return {
        (own.stage.name, *own.outputs.values()): (own.settings, own.files, own.code)
        for own in steps
        if own.stage.name != "make_table"  # which names every departure, as is tested below
    }


def with_another_value(scene, name):
    files, changes, _, dataset = SCENES[scene]
    if "kepler." in name or name.endswith("flares"):
        dataset = "simulated_kepler" if scene == "demo" else "kepler"
    key = name.replace("datasets.NAME", f"datasets.{dataset}").replace("NAME", "yu2018")
    own = load_config(files, changes)
    settings = own.settings(dataset if "falco" not in name else own.kepler_dataset).model_dump()
    now = reduce(dict.get, key.split("."), own.model_dump() | settings)
    near = [now * 2, now + 1, now / 2] if type(now) in (int, float) else []
    for value in (*near, *TRIALS):
        if value not in (now, list(now) if isinstance(now, tuple) else now):
            try:
                return load_config(files, changes | {key: value})
            except TwinlightError:
                continue
    raise AssertionError(f"{name} needs a value in TRIALS")


def test_every_setting_is_accounted_for():
    patterns = [*CHOOSERS, *MACHINE, *(own for scene in READERS.values() for own in scene)]
    assert [name for name in LEAVES if not fits(name, patterns)] == []


@pytest.mark.parametrize("scene", SCENES)
def test_each_setting_changes_the_keys_of_the_stages_that_read_it(scene):
    files, changes, targets, _ = SCENES[scene]
    before, wrong = keys(load_config(files, changes), targets), {}
    for name in LEAVES:
        pattern = ".fetch." not in name and fits(name, READERS[scene])  # see test_fetch.py
        # With one's own curves, every other setting must leave the main results alone.
        is_idle = scene == "own" and not name.startswith("datasets") and not fits(name, CHOOSERS)
        if pattern or is_idle or (scene != "demo" and fits(name, MACHINE)):
            after = keys(with_another_value(scene, name), targets)
            found = {job[0] for job in before.keys() & after.keys() if before[job] != after[job]}
            # These only print the dataset's name.
            if scene == "archives":
                found -= {
                    "draw_figure",
                    "list_logg",
                    "compare_with_paper",
                    "write_report",
                }
            if found != set(READERS[scene].get(pattern, "").split()):
                wrong[name] = found
    assert wrong == {}


def departures(config, item):
    dataset = "kepler" if item.startswith("falco/") else "ztf"
    return Departures(config, dataset, facts).by_row(item)


def test_the_papers_configuration_departs_in_nothing():
    config = load_config(SCENES["archives"][0])
    for item in ("table2", "table3", "tableD1", "table5", "falco/table8", "falco/lengths"):
        assert not any(departures(config, item).values())


def test_every_setting_that_a_score_depends_on_is_named_as_a_departure():
    """Those that a stage reads, by the tables above, but for the few that cannot matter."""
    behind = {
        "table2": "plan_downloads download_curves preprocess_curves split_sources train_model "
        "probe_embeddings",
        "falco/table8": "prepare_quarters pretrain_falco finish_falco fit_heads",
        "falco/table10": "find_flares",
    }
    readers = READERS["demo"] | READERS["archives"]
    readers |= dict.fromkeys(["recipe", "start", "datasets.NAME.labels"], "train_model")
    readers |= dict.fromkeys(["falco.network.*", "falco.flare_threshold"], "find_flares")
    wrong, named = {}, 0
    for name in LEAVES:
        if fits(
            name, [*FREE, *MACHINE, "*.url", "*.simulate*", "*.fetch.*", "dataset", "pathvars"]
        ):
            continue
        stages = {own for key in readers if fnmatchcase(name, key) for own in readers[key].split()}
        if name.endswith(("probe.folds", "flare_threshold", "flare_pooling")):
            stages &= {"find_flares"}
        is_falcos = name.startswith("falco.") or ".kepler." in name
        items = [
            item
            for item, own in behind.items()
            if stages & set(own.split()) and item.startswith("falco") == is_falcos
        ]
        items += ["falco/table10"] * (name == "falco.flare_threshold" or name.endswith("flares"))
        items += ["falco/table8"] * (".kepler." in name)
        if name.startswith(("datasets", "archives")) and not items:
            continue
        config, key = with_another_value("archives", name), name.removeprefix("datasets.NAME.")
        if name == "archives.mast.data_release":
            items = ["falco/table8"]
        found = {
            item: any(own.startswith(f"{key}=") for own in departures(config, item)[""])
            for item in items or ["table2"]
        }
        named += bool(items)
        if set(found.values()) != {bool(items)}:
            wrong[name] = found
    assert wrong == {} and named > 80


@pytest.mark.parametrize(
    ("item", "key", "value"),
    [
        ("table2", "train.epochs", 0),
        ("table2", "recipe", "best"),
        ("table2", "preprocess.band", "g"),
        ("falco/table8", "falco.train.steps", 0),
        ("falco/table9", "falco.heads.amplitude", "true"),
    ],
)
def test_a_departure_is_named_with_its_value(item, key, value):
    found = departures(load_config(SCENES["archives"][0], {key: value}), item)
    assert all(own == [f"{key}={value}"] for own in found.values())


def test_a_row_that_sets_a_value_itself_does_not_depart_in_it():
    changes = {"network.embedding_size": 32, "sweeps.embedding_sizes": [32, 8], "train.seed": 3}
    config = load_config(SCENES["archives"][0], changes)
    assert departures(config, "table2") == {"": ["network.embedding_size=32"]}
    assert departures(config, "tableB1")["32"] == departures(config, "tableB1")["8"] == []
    one_quarter = load_config([*SCENES["archives"][0], ROOT / "config/one_quarter.yaml"])
    assert departures(one_quarter, "falco/counts") == {"": ["kepler.quarters=[9]"]}
