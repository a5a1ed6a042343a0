"""The Mamba layer between its two outer projections, as Triton kernels. `launch` is their face to torch."""
