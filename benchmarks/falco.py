"""FALCO at the 85 M shape, on all cores.

The rival is Hugging Face's GPT-2 (`pip install ".[benchmark]"`), with no dropout and with our
input and output MLPs, so that only the Transformer differs. The flux is simulated.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from timing import in_turns, row
from transformers import GPT2Config, GPT2Model

from twinlight.models.encoder import packed
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.network import FalcoNetwork, ValueCoding
from twinlight.models.falco.prepare import prepare
from twinlight.models.falco.settings import SHAPES, FalcoSettings, PrepareSettings
from twinlight.models.falco.task import NextValueTask
from twinlight.models.machine import Machine
from twinlight.models.workers import Workers
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings

WINDOWS, RUNS = 8, 3

raw, _, _ = next(simulate_kepler(SimulateKeplerSettings(stars=1, quarters=1, cadences=4400)))
star, _ = prepare(raw, PrepareSettings())
windows = star.value[: WINDOWS * 201].reshape(WINDOWS, 201).copy()


def compare(work: str, ours: Callable[[], object], theirs: Callable[[], object], runs: int) -> None:
    our_seconds, their_seconds = in_turns([ours, theirs], runs)
    row(work, our_seconds, 0, "The other", their_seconds)


def stepper(
    network: torch.nn.Module, loss: Callable[[], torch.Tensor], losses: list[float]
) -> Callable[[], None]:
    optimiser = torch.optim.AdamW(network.parameters(), 2e-5, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        (value := loss()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        losses.append(round(value.item(), 5))

    return step


def time_training(precision: str) -> None:
    settings = FalcoSettings(train={"precision": precision})
    task = NextValueTask(
        FalcoNetwork(settings.network), settings, [None], windows, Workers(torch.device("cpu"), map)
    )
    depth, heads, width = SHAPES["default"]
    shape = {
        "n_layer": depth,
        "n_head": heads,
        "n_embd": width,
        "n_positions": 200,
        "vocab_size": 1,
    }
    quiet = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "use_cache": False}
    gpt2 = GPT2Model(GPT2Config(**shape, **quiet, bos_token_id=None, eos_token_id=None))
    coding, flux = ValueCoding(1, width), torch.from_numpy(windows)

    def their_loss() -> torch.Tensor:
        states = gpt2(inputs_embeds=coding.into(flux[:, :-1, None])).last_hidden_state
        return F.huber_loss(coding.out_of(states)[..., 0], flux[:, 1:])

    losses: list[float] = []
    ours = stepper(task.network, lambda: task.loss(windows), losses)
    theirs = stepper(torch.nn.ModuleList([gpt2, coding]), their_loss, [])
    work = f"Step of {WINDOWS * 200} tokens in {precision}, against GPT-2 in float32"
    compare(work, ours, theirs, RUNS)
    assert losses[-1] < losses[0], losses  # the steps are real


def embedder(patch: int) -> Callable[[], object]:
    settings = FalcoSettings(network={"patch": patch})
    weights = packed(FalcoNetwork(settings.network))
    model = FalcoEncoder(weights, settings, PrepareSettings(), (), {}, {"layer": 12})
    stars = star.select(np.zeros(4, int))
    return lambda: model.embed_clean(stars, Machine())


def main() -> None:
    time_training("bfloat16")
    time_training("float32")
    work = "Embedding four quarters in patches of 10, against point-wise"
    compare(work, embedder(10), embedder(1), RUNS)
