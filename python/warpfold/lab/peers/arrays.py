"""NumPy, and CuPy through the same expressions."""

import importlib
import warnings

from ..device import Call
from ..errors import UnavailableError
from ..operations import OPERATIONS
from . import Job

# CuPy has no single call for the others, or waits for the GPU inside them.
_CUPY_OPERATIONS = {"argmax", "argmin", "max", "min", "amax", "amin", "sum", "mean", "prod", "any"}


def with_numpy(job: Job) -> list[Call]:
    case, function, extra = job.case, OPERATIONS[job.case.op].numpy, job.inputs.extra
    return [Call(lambda x: function(x, case, *extra))]


def with_cupy(job: Job) -> list[Call]:
    cupy, torch = importlib.import_module("cupy"), importlib.import_module("torch")
    if job.case.op not in _CUPY_OPERATIONS or job.case.dtype == "bfloat16":
        raise UnavailableError(f"the lab has no CuPy form of {job.case.op} on {job.case.dtype}")
    with warnings.catch_warnings():
        # Its replacement is only in CuPy 14 and later.
        warnings.simplefilter("ignore", DeprecationWarning)
        cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream).use()
    cupy.get_default_memory_pool().free_all_blocks()
    return [Call(with_numpy(job)[0].run, cupy.asarray)]
