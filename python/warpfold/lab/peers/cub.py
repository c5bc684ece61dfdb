"""CUB's DeviceReduce and DeviceSegmentedReduce, from cuda/cub.cu."""

import ctypes
import functools
from ctypes import c_int, c_size_t, c_void_p
from typing import Any, cast

import torch

from ..cuda.build import cub_library
from ..cuda.gpu import Gpu
from ..device import Call
from ..errors import LabError, UnavailableError, describe
from . import Job

# In the order of cub.cu.
_OPERATIONS = ("argmax", "argmin", "sum")
_DTYPES = ("float16", "bfloat16", "float32")


@functools.cache
def _entry(architecture: int) -> Any:
    """The C function, or why there is none: a failed build is too slow to repeat for each case."""
    try:
        function: Any = ctypes.CDLL(str(cub_library(architecture))).cub_reduce
    except (UnavailableError, LabError, OSError) as error:
        return describe(error)
    function.argtypes = [c_int, c_int, c_void_p, c_void_p, c_int, c_int] + [c_void_p] * 3
    function.restype = ctypes.c_char_p
    return function


def calls(job: Job) -> list[Call]:
    case, gpu = job.case, cast("Gpu", job.device)
    if case.op not in _OPERATIONS or case.dtype not in _DTYPES:
        raise UnavailableError(f"the lab has no CUB form of {case.op} on {case.dtype}")
    if not case.rows_are_contiguous or case.elements >= 2**31:
        raise UnavailableError("CUB takes contiguous rows of fewer than 2^31 elements in all")
    function = _entry(gpu.architecture)
    if isinstance(function, str):
        raise UnavailableError(function)

    if case.op == "sum":
        output = torch.full(case.kept_shape, torch.nan, device="cuda")
    else:
        output = torch.full((*case.kept_shape, 2), -1, dtype=torch.int32, device="cuda")[..., 0]
    kind = _OPERATIONS.index(case.op), _DTYPES.index(case.dtype)
    rest = output.data_ptr(), case.rows, case.length
    scratch_bytes = c_size_t()

    def reduce(x: torch.Tensor, scratch: int | None) -> torch.Tensor:
        size = ctypes.byref(scratch_bytes)
        if problem := function(*kind, x.data_ptr(), *rest, scratch, size, gpu.stream):
            raise LabError(f"CUB failed: {problem.decode()}")
        return output

    reduce(job.inputs.probe, None)
    scratch = gpu.empty(max(scratch_bytes.value, 1), "uint8")
    return [Call(lambda x: reduce(x, scratch.data_ptr()))]
