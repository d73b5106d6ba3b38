"""How kernels are written, compiled and cached: the only place that touches numba's internals."""
