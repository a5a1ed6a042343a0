"""A small network's step is hundreds of tiny GPU calls. Recorded once as a CUDA graph, it is one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lowtone.ops import left_the_gpu

_REHEARSALS = 2  # kernels are compiled and libraries set up in these, which a recording cannot do


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor
    gradients: list[Tensor | None]


class Backpropagation:
    """Calls `loss` on the network's device, and leaves its gradients in the parameters.

    `loss` draws no random numbers and never waits for a value. Each shape of the inputs gets a recording of its own.
    """

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor]) -> None:
        self._parameters, self._loss = list(network.parameters()), loss
        self._device = self._parameters[0].device
        self._recordings: dict[tuple[torch.Size, ...], _Recording | None] = {}
        self.records = self._device.type == "cuda"

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(each.shape for each in inputs)
        if self.records and shapes not in self._recordings:
            self._recordings[shapes] = self._record([each.to(self._device, copy=True) for each in inputs])
        if (recording := self._recordings.get(shapes)) is None:
            return self._run([each.to(self._device) for each in inputs])
        for place, value in zip(recording.inputs, inputs, strict=True):
            place.copy_(value)
        recording.graph.replay()
        for parameter, gradient in zip(self._parameters, recording.gradients, strict=True):
            parameter.grad = gradient
        return recording.loss

    def _run(self, inputs: Sequence[Tensor]) -> Tensor:
        for parameter in self._parameters:
            parameter.grad = None
        loss = self._loss(*inputs)
        loss.backward()
        return loss.detach()

    def _record(self, inputs: list[Tensor]) -> _Recording | None:
        stream, graph = torch.cuda.Stream(self._device), torch.cuda.CUDAGraph()
        torch.cuda.synchronize(self._device)
        with torch.cuda.stream(stream):
            for _ in range(_REHEARSALS):
                self._run(inputs)
        torch.cuda.synchronize(self._device)
        if left_the_gpu(self._device):
            return None
        with torch.cuda.device(self._device), torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            loss = self._run(inputs)
        return _Recording(graph, inputs, loss, [parameter.grad for parameter in self._parameters])
