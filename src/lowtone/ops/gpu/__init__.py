"""The selective scan as Triton kernels. `launch` is their face to torch."""
