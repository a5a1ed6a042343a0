import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from ops.agreement import assert_agrees, shaken

from lowtone.nn import BiMamba, Mamba
from lowtone.ops import mix, reference


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def three_slots(monkeypatch):
    """Rows are dealt to three slots, however many threads this machine allows."""
    from lowtone.ops.cpu import launch

    monkeypatch.setattr(launch, "thread_count", lambda rows: min(rows, 3))


@pytest.mark.parametrize("length", [1, 24, 97, 255, 257, 1000])
@pytest.mark.parametrize(("kind", "activation"), [(Mamba, "silu"), (BiMamba, "sigmoid")])
def test_output_and_gradients_equal_the_loop(kind, activation, length):
    assert_agrees(shaken(kind(16, activation=activation)), torch.randn(2, length, 16), [length, length // 2])


@given(st.data())
def test_any_sizes_equal_the_loop(data):
    torch.manual_seed(data.draw(st.integers(0, 99)))
    width, length = data.draw(st.integers(1, 70)), data.draw(st.integers(1, 50))
    sizes = {"state": st.integers(1, 20), "expand": st.integers(1, 3), "conv": st.sampled_from([1, 2, 4, 5, 30])}
    options = data.draw(st.fixed_dictionaries({**sizes, "activation": st.sampled_from(["silu", "sigmoid"])}))
    lengths = data.draw(st.lists(st.integers(0, length), min_size=1, max_size=3))
    layer = shaken(data.draw(st.sampled_from([Mamba, BiMamba]))(width, **options))
    assert_agrees(layer, torch.randn(len(lengths), length, width), lengths, relative=1e-3)


def test_rows_shared_among_threads_equal_the_loop(three_slots):
    assert_agrees(shaken(BiMamba(32)), torch.randn(7, 60, 32), [60, 3, 0, 59, 25, 48, 1])


def test_keeping_the_projections_changes_no_result(monkeypatch, three_slots):
    from lowtone.ops.cpu import launch

    layer, x, results = shaken(BiMamba(20, conv=6)), torch.randn(5, 130, 20, requires_grad=True), []
    for keep in (False, True):
        monkeypatch.setattr(launch, "_worth_keeping", lambda *_, keep=keep: keep)
        y = layer(x, torch.tensor([130, 0, 97, 1, 130]))
        results.append([y, *torch.autograd.grad(y.square().sum(), [x, *layer.parameters()])])
    assert all(map(torch.equal, *results))


def test_calls_from_several_python_threads_repeat_exactly(three_slots):
    layer, inputs = BiMamba(16), torch.randn(16, 5, 40, 16)

    def run(x):
        y = layer(x)
        return torch.cat([each.flatten() for each in (y, *torch.autograd.grad(y.sum(), [*layer.parameters()]))])

    with ThreadPoolExecutor(4) as pool:
        assert all(map(torch.equal, list(pool.map(run, inputs)), map(run, inputs)))


def test_equals_mambapy_with_the_same_weights():
    pytest.importorskip("mambapy")
    from lowtone.benchmarks.mamba_peers import OnMambapy

    for layer in (shaken(Mamba(16)), shaken(BiMamba(16))):
        x = torch.randn(5, 30, 16)
        torch.testing.assert_close(layer(x), OnMambapy(layer, 2)(x), rtol=1e-4, atol=1e-5)


def test_padding_is_never_read_and_its_output_is_zero():
    layer, x = BiMamba(16), torch.randn(2, 30, 16)
    x[1, 11:] = torch.nan
    y = layer(x.requires_grad_(), torch.tensor([99, 11]))
    y.sum().backward()
    torch.testing.assert_close(y[1, :11], layer(x[1:, :11])[0])
    assert not y[1, 11:].any() and not x.grad[1, 11:].any()
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_mamba_is_causal_and_a_nan_is_not_hidden():
    x = torch.randn(1, 30, 16)
    x[0, 20, 3] = torch.nan
    y = Mamba(16)(x)[0]
    assert y[:20].isfinite().all() and y[20:].isnan().all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("size", [0, 300])
def test_zeros_and_large_inputs_in_half_precision(dtype, size):
    layer, x = BiMamba(16, activation="sigmoid").to(dtype), (size * torch.randn(2, 257, 16)).to(dtype)
    y, exact = layer(x), copy.deepcopy(layer).double()(x.double())
    assert y.dtype == dtype
    torch.testing.assert_close(y.double(), exact, rtol=1e-2, atol=1e-2)


def test_huge_inputs_stay_finite_and_equal_the_loop():
    layer, x = Mamba(16), 1000 * torch.randn(1, 100, 16)
    expected = reference.mix(x, layer.weights(), torch.tensor([100]), "silu")
    assert (layer(x) - expected).abs().max() < 1e-4 * expected.abs().max() < torch.inf


def test_strided_inputs_and_a_second_backward_pass():
    layer, x = BiMamba(16), torch.randn(16, 9, 4).permute(2, 1, 0)
    assert_agrees(layer, x)
    total = layer(x).sum()
    assert torch.equal(*(torch.autograd.grad(total, x, retain_graph=True)[0] for _ in range(2)))


def test_works_in_inference_mode_under_autocast_and_on_nothing():
    layer, x = Mamba(16), torch.randn(2, 9, 16)
    expected = layer(x)
    with torch.inference_mode(), torch.autocast("cpu"):
        assert torch.equal(layer(x), expected)
    assert layer(x[:0]).shape == (0, 9, 16) and layer(x[:, :0]).shape == (2, 0, 16)


def test_works_inside_a_compiled_model():
    model, x = torch.nn.Sequential(torch.nn.Linear(16, 16), Mamba(16)), torch.randn(2, 9, 16)
    torch.testing.assert_close(torch.compile(model, backend="eager")(x), model(x))


def test_wrong_shapes_are_refused_before_the_kernel_sees_them():
    layer, x = BiMamba(16), torch.randn(2, 9, 16)
    with pytest.raises(ValueError, match=r"\(batch, length, 16\)"):
        layer(x[..., :8])
    with pytest.raises(ValueError, match="one length for each"):
        layer(x, torch.tensor([9]))
    with pytest.raises(ValueError, match="'silu' or 'sigmoid'"):
        mix(x, layer.weights(), activation="relu")
    for name, weight in layer.weights()._asdict().items():
        with pytest.raises(ValueError, match="shape"):
            mix(x, layer.weights()._replace(**{name: weight[..., :-1]}))
