"""The Mamba mixer as one fused Numba kernel. `launch` is its face to torch."""
