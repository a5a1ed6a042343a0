"""The Mamba mixer and its selective scan: a plain reference, Numba for CPUs and Triton for GPUs, behind `mix`."""

from lowtone.ops.dispatch import left_the_gpu, mix
from lowtone.ops.weights import Activation, MixerWeights

__all__ = ["Activation", "MixerWeights", "left_the_gpu", "mix"]
