"""Reductions at memory speed on NVIDIA GPUs and CPUs.

Every operation takes a NumPy, PyTorch, CuPy, JAX or other DLPack array without copying it, and
returns the same kind of array on the same device. Names and defaults are NumPy's.

>>> import warpfold
>>> warpfold.argmax([[1, 9, 3], [7, 2, 7]], axis=-1)
array([1, 0])
"""

from warpfold import _native, _nvrtc
from warpfold._errors import (
    AxisError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    OutOfMemoryError,
)
from warpfold._errors import TypeError as TypeError
from warpfold._errors import ValueError as ValueError
from warpfold._native import (
    amax,
    amin,
    argmax,
    argmin,
    explain,
    info,
    max,
    max_with_index,
    mean,
    min,
    min_with_index,
    prod,
    sum,
)
from warpfold._reports import (
    Explanation,
    GpuInfo,
    KernelResources,
    LaunchSummary,
    SystemInfo,
    Tuning,
)
from warpfold._results import ValuesAndIndices
from warpfold._tune import Trial, TuneResult, tune

__version__: str = _native.VERSION

# Without TypeError and ValueError: after `import *` they would stop handlers from catching the
# built-in ones.
__all__ = [
    "AxisError",
    "CompileError",
    "DeviceError",
    "Error",
    "Explanation",
    "FileError",
    "GpuInfo",
    "KernelResources",
    "LaunchSummary",
    "OutOfMemoryError",
    "SystemInfo",
    "Trial",
    "TuneResult",
    "Tuning",
    "ValuesAndIndices",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "explain",
    "info",
    "max",
    "max_with_index",
    "mean",
    "min",
    "min_with_index",
    "prod",
    "sum",
    "tune",
]

_nvrtc.register_pip_directories()
