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
from warpfold._native import all as all
from warpfold._native import (
    amax,
    amin,
    aminmax,
    argmax,
    argmin,
    argsort,
    count_nonzero,
    describe,
    explain,
    info,
    log_softmax,
    logprobs,
    logsumexp,
    max_with_index,
    mean,
    min_with_index,
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nansum,
    prod,
    softmax,
    sort,
    sort_with_index,
    std,
    topk,
    var,
    var_mean,
    vector_norm,
)
from warpfold._native import any as any
from warpfold._native import max as max
from warpfold._native import min as min
from warpfold._native import sum as sum
from warpfold._reduction import Reduction
from warpfold._reports import (
    Explanation,
    GpuInfo,
    KernelResources,
    LaunchSummary,
    SystemInfo,
    Tuning,
)
from warpfold._results import Description, Logprobs, MinAndMax, ValuesAndIndices, VarAndMean
from warpfold._tune import Trial, TuneResult, tune

__version__: str = _native.VERSION

# Without TypeError, ValueError, all, any, max, min and sum: `import *` hides no built-in name.
__all__ = [
    "AxisError",
    "CompileError",
    "Description",
    "DeviceError",
    "Error",
    "Explanation",
    "FileError",
    "GpuInfo",
    "KernelResources",
    "LaunchSummary",
    "Logprobs",
    "MinAndMax",
    "OutOfMemoryError",
    "Reduction",
    "SystemInfo",
    "Trial",
    "TuneResult",
    "Tuning",
    "ValuesAndIndices",
    "VarAndMean",
    "amax",
    "amin",
    "aminmax",
    "argmax",
    "argmin",
    "argsort",
    "count_nonzero",
    "describe",
    "explain",
    "info",
    "log_softmax",
    "logprobs",
    "logsumexp",
    "max_with_index",
    "mean",
    "min_with_index",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nansum",
    "prod",
    "softmax",
    "sort",
    "sort_with_index",
    "std",
    "topk",
    "tune",
    "var",
    "var_mean",
    "vector_norm",
]

_nvrtc.register_pip_directories()
