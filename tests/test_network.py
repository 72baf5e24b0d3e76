import gpu
import numpy as np
import pytest
import torch
from stock import StockNetwork

from twinlight.models.splithalf.attention import attend_compiled, attend_each, attend_jagged
from twinlight.models.splithalf.loss import split_half_loss, vicreg_terms
from twinlight.models.splithalf.network import SplitHalfNetwork
from twinlight.models.splithalf.settings import LossSettings, NetworkSettings
from twinlight.models.splithalf.views import Views
from twinlight.models.training.dropout import Dropout

LENGTHS = [5, 40, 17, 33, 8, 64]


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.fixture
def views():
    rng = np.random.default_rng(0)
    tokens = rng.random((sum(LENGTHS), 2), np.float32)
    return Views(LENGTHS, tokens, rng.exponential(size=(6, 1000)).astype(np.float32))


def test_parameter_counts_are_table_a1s():
    network = SplitHalfNetwork(NetworkSettings())
    parts = network.curve, network.periodogram, network.fusion, network
    assert list(map(count, parts)) == [83_968, 85_120, 8_256, 177_344]


def test_the_packed_network_equals_one_built_from_torchs_own_modules(views):
    ours, stock = SplitHalfNetwork(NetworkSettings()), StockNetwork().eval()
    curve, pool = ours.curve, ours.curve.pool
    projections = pool.to_query, pool.to_key, pool.to_value
    weights = [curve.frequency, curve.phase, pool.query, *curve.magnitude.parameters()]
    for layer in curve.layers:
        order = layer.qkv, layer.attention_out, layer.widen, layer.narrow
        for part in (*order, layer.attention_norm, layer.feed_forward_norm):
            weights += part.parameters()
    weights += curve.norm.parameters()
    weights += [torch.cat([getattr(p, name) for p in projections]) for name in ("weight", "bias")]
    weights += [*pool.out.parameters(), *ours.periodogram.parameters(), *ours.fusion.parameters()]
    for target, weight in zip(stock.parameters(), weights, strict=True):
        target.data.copy_(weight)
    tokens = list(torch.from_numpy(views.tokens).split(LENGTHS))
    expected = stock(tokens, torch.from_numpy(views.periodograms))
    torch.testing.assert_close(ours(views, Dropout()), expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("ours", [attend_compiled, attend_jagged])
@pytest.mark.parametrize("scale", [1, 5])  # the second gives weights from 1 down to 1e-40
def test_our_attention_and_its_gradient_equal_torchs(ours, scale):
    qkv = scale * torch.randn(sum(LENGTHS), 3, 2, 32, generator=torch.Generator().manual_seed(0))
    results = []
    for attend in (attend_each, ours):
        attended = attend(qkv.requires_grad_(), LENGTHS)
        results.append((attended, torch.autograd.grad(attended.square().sum(), qkv)))
    torch.testing.assert_close(*results, atol=2e-5 * scale**4, rtol=1e-4)


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"inputs": "curve"}, [64, 64]),
        ({"inputs": "periodogram", "embedding_size": 8}, [8, 64]),
        ({"projection_size": 32, "fusion_layers": 2}, [64, 32, 32]),
        ({"fusion_layers": 0}, [128, 64, 64]),
    ],
)
def test_the_alternatives_of_appendix_a(views, settings, sizes):
    outputs = SplitHalfNetwork(NetworkSettings(**settings))(views, Dropout())
    assert [output.shape for output in outputs] == [(6, size) for size in sizes]


def test_dropout_has_its_rate_and_the_same_mask_going_back():
    ones = torch.ones(2000, 64, requires_grad=True)
    drop = Dropout(0.15, [1])
    first, second = drop(ones), drop(ones)
    lost = first == 0
    # Standard errors are 0.001 overall and 0.008 a column.
    assert lost.float().mean() == pytest.approx(0.15, abs=0.004)
    assert (lost.float().mean(0) - 0.15).abs().max() < 0.035
    for other in (second == 0, lost.roll(1, 0), lost.roll(1, 1)):
        assert (lost & other).float().mean() == pytest.approx(0.15**2, abs=0.002)
    assert first.max().item() == pytest.approx(1 / 0.85)
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0], first)
    assert torch.equal(Dropout(0.15, [1])(ones), first)


def test_vicreg_worked_by_hand():
    first = torch.tensor([[0.0, 0.0], [2.0, 0.1]])  # variances 2 and 0.005, covariance 0.1
    second = torch.zeros(2, 2)
    terms = [(4 + 0.01) / 4, (0.2 - 0.0051**0.5) / 2 + (0.2 - 0.01), 2 * 0.1**2 / 2]
    assert vicreg_terms(first, second, gamma=0.2).tolist() == pytest.approx(terms)
    interleaved = torch.stack([first, second], 1).flatten(0, 1)
    one = np.dot([5, 25, 5], terms)
    for applied_to, times in (("combined", 3), ("fused", 1)):
        loss = split_half_loss([interleaved] * 3, LossSettings(applied_to=applied_to))["loss"]
        assert loss.item() == pytest.approx(times * one)


def test_the_gpus_benchmark_runs_small_on_cpu_tensors(capsys):
    assert gpu.falco("cpu", "nano", 2, steps=1) > 0
    assert gpu.split_half("cpu", 28, 120) > 0
    assert capsys.readouterr().out.count("A step: 0 launches") == 2
