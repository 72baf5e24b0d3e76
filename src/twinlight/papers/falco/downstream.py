"""Which stars each downstream task uses, and whether there are enough of them."""

import pandas as pd

from twinlight.io.columns import plain

# Audenaert et al.'s CONSTANT stars are simulated noise, and belong to neither scheme.
_LEFT_OUT = {"class": {"instrument", "constant"}, "audenaert": {"nonvariable", "constant"}}
TASKS = ("class", "audenaert", "logg", "flare")
_FEWEST_STARS = 10


def head_of(task: str) -> str:
    return "class" if task in _LEFT_OUT else task


def task_stars(stars: pd.DataFrame, task: str) -> pd.DataFrame:
    """The stars labelled for a task, in any role, with the label as `true`."""
    if task in _LEFT_OUT:
        used = ~stars["class"].map(plain).isin({"", *_LEFT_OUT[task]})
        return stars[used].assign(true=stars["class"][used])
    used = stars["logg"].notna() if task == "logg" else stars["has_flares"]
    return stars[used].assign(true=stars["logg"][used])


def for_tasks(stars: pd.DataFrame) -> pd.DataFrame:
    """The stars kept out of pre-training."""
    return stars[stars["role"].str.startswith("task")]


def held_out(stars: pd.DataFrame, task: str) -> pd.DataFrame:
    return for_tasks(task_stars(stars, task))


def feasible_tasks(stars: pd.DataFrame) -> list[str]:
    def is_feasible(task: str) -> bool:
        rows = held_out(stars, task)
        learn = rows[rows["role"] == "task_train"]
        varied = task == "flare" or (learn["true"].value_counts() >= 2).sum() > 1 or task == "logg"
        return bool(_FEWEST_STARS <= len(learn) < len(rows) and varied)

    return list(filter(is_feasible, TASKS))


def pretraining_split(stars: pd.DataFrame) -> pd.DataFrame:
    """The labels as a model sees them, to which every star of the tasks is a test."""
    split = stars["role"].map({"pretrain": "train", "validation": "validation"}).fillna("test")
    return stars[["source_id", "class", "logg"]].assign(split=split)


def classifier_split(stars: pd.DataFrame) -> pd.DataFrame:
    """The classes that the model's own classifier learns, and Table 8's test stars."""
    rows = task_stars(stars, "class")
    split = (rows["role"] == "task_test").map({True: "test", False: "train"})
    return rows[["source_id", "class"]].assign(split=split)
