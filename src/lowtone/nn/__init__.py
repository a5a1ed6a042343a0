"""Torch layers, free of files and studies."""

from lowtone.nn.mamba import BiMamba, Mamba

__all__ = ["BiMamba", "Mamba"]
