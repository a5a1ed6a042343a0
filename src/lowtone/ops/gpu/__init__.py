"""The Mamba layer as Triton kernels between torch's matrix products. `launch` is their face to torch."""
