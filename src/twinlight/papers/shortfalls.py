"""How a run's data and training fell short of a paper's, whatever its settings were."""

import pandas as pd

_QUARTERS = 18


def missing_classes(published: pd.DataFrame, item: str, classes: pd.Series) -> list[str]:
    """`item` is the table in which the paper counts its classes."""
    expected = published["row"][(published["item"] == item) & (published["row"] != "total")]
    return [f"no class {name}" for name in expected.unique() if name not in set(classes)]


def fewer_quarters(segments: pd.DataFrame) -> list[str]:
    found = segments["quarter"][segments["reason"] == ""].nunique()
    return [f"{found} of Kepler's {_QUARTERS} quarters"] * (found < _QUARTERS)


def early_stop(history: pd.DataFrame, model: str) -> list[str]:
    """Of FALCO's pre-training."""
    done, planned = history["step"].max(), history["planned_steps"].max()
    return [f"{model} stopped early, at step {done} of {planned}"] * bool(done < planned)
