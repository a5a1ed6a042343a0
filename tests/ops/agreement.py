"""Compare whichever backend `mix` chooses with the plain loop. Other processors and Triton run this as a script."""

import torch

from lowtone.nn import BiMamba, Mamba
from lowtone.ops import reference

# rtol and atol of mamba-ssm's own kernel test, at their strictest
TOLERANCE = {"rtol": 6e-4, "atol": 2e-3}


def assert_agrees(layer, x, lengths=None, relative=3e-4):
    """The output and every gradient, also relative to each one's largest value, since some gradients are tiny."""
    x = x.requires_grad_()
    lengths = torch.full((len(x),), x.shape[1]) if lengths is None else torch.tensor(lengths)
    grad, names = torch.randn_like(x), ["output", "x", *dict(layer.named_parameters())]
    outputs = layer(x, lengths), reference.mix(x, layer.weights(), lengths.to(x.device), layer.activation)
    ours, loops = ([y, *torch.autograd.grad(y, [x, *layer.parameters()], grad)] for y in outputs)
    for name, got, expected in zip(names, ours, loops, strict=True):
        torch.testing.assert_close(got, expected, **TOLERANCE, msg=lambda text, name=name: f"{name}: {text}")
        assert (got - expected).abs().max() <= relative * expected.abs().max() + 1e-7, name
    with torch.no_grad():
        assert torch.equal(layer(x, lengths), ours[0])


def shaken(layer):
    """Larger steps and uneven decays, so that the scan matters more than at initialisation."""
    with torch.no_grad():
        layer.dt_bias.add_(2)
        layer.a_log.normal_(-1, 1)
        layer.skip.normal_()
    return layer


def check_two_layers(device="cpu"):
    torch.manual_seed(0)
    both = shaken(BiMamba(20, state=5, conv=6, activation="sigmoid")).to(device)
    assert_agrees(both, torch.randn(3, 27, 20, device=device), [27, 0, 12])
    assert_agrees(shaken(Mamba(16)).to(device), torch.randn(1, 1, 16, device=device))
