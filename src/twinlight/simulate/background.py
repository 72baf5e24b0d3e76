"""Curves that do not repeat, at the times of real ones, for a classifier to call `unknown`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from twinlight.curves.container import Curves, concatenated
from twinlight.simulate.variables import blazar, cataclysmic, log_uniform, random_walk, supernova


def background(clean: Iterable[Curves], ids: pd.Index, count: int, seed: int = 0) -> Curves:
    """Red noise, constants, outbursts and transients in place of the signals of `count` of `ids`.

    They keep the survey's cadence and have a wide range of noise, so that neither gives them away.
    """
    rng = np.random.default_rng(seed)
    chosen = ids[rng.permutation(len(ids)) < count]
    curves = concatenated([shard.of_sources(chosen) for shard in clean])
    mag, mag_err = np.empty_like(curves.value), np.empty_like(curves.error)
    for own in pd.Series(curves.source_id).groupby(curves.source_id).indices.values():
        rows = slice(curves.offsets[own[0]], curves.offsets[own[-1] + 1])
        time, lot = curves.time[rows], rng.random()
        if lot < 0.6:
            signal = log_uniform(rng, 0.02, 0.6) * random_walk(time, log_uniform(rng, 3, 2000), rng)
        elif lot < 0.7:
            signal = np.zeros(len(time))
        else:
            signal = (blazar, cataclysmic, supernova)[rng.integers(3)](time, rng).delta_mag
        levels = np.repeat([np.median(curves.points(i)[1]) for i in own], curves.lengths[own])
        mag_err[rows] = log_uniform(rng, 0.01, 0.2)
        mag[rows] = rng.normal(levels + signal, mag_err[rows])
    return replace(curves, value=mag, error=mag_err)
