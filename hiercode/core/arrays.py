"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]
# A SciPy CSR matrix, or a dense array for ready-made features. SciPy ships no type information.
Matrix: TypeAlias = Any

# The floats in one vector of `simd`: a cache line of float32. It stands here so that planning work needs no numba.
FLOAT_LANES = 16
