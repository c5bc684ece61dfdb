"""The few driver calls that PyTorch does not offer: launching a cubin and reading a graph."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from ..errors import LabError
from ..record import Kernel

_KERNEL_NODE = 0
_STATIC_SHARED_BYTES = 1
_REGISTERS = 4


class _KernelNode(ctypes.Structure):
    """CUDA_KERNEL_NODE_PARAMS_v2."""

    _fields_ = (
        ("function", c_void_p),
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("arguments", c_void_p),
        ("extra", c_void_p),
        ("kernel", c_void_p),
        ("context", c_void_p),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: Any) -> None:
    if status := getattr(_library(), name)(*arguments):
        text = c_char_p()
        _library().cuGetErrorString(status, byref(text))
        raise LabError(f"{name} failed: {(text.value or b'unknown error').decode()}")


class Module:
    """A cubin, loaded into the current context."""

    def __init__(self, cubin: bytes) -> None:
        self._cubin = cubin
        self._handle = c_void_p()
        _call("cuModuleLoadData", byref(self._handle), cubin)

    def function(self, name: str) -> c_void_p:
        function = c_void_p()
        _call("cuModuleGetFunction", byref(function), self._handle, name.encode())
        return function


def launch(function: c_void_p, blocks: int, threads: int, stream: int, *arguments: int) -> None:
    """A plain launch of a kernel whose arguments are all 64 bits wide."""
    values = (ctypes.c_uint64 * len(arguments))(*arguments)
    first = ctypes.addressof(values)
    pointers = (c_void_p * len(values))(*range(first, first + 8 * len(values), 8))
    shape = (blocks, 1, 1, threads, 1, 1)
    _call("cuLaunchKernel", function, *shape, 0, c_void_p(stream), pointers or None, None)


def graph_kernels(graph: int, threads_per_multiprocessor: int) -> list[Kernel]:
    """The kernel nodes of a CUgraph, with what the driver reports of each."""
    count = c_size_t()
    _call("cuGraphGetNodes", c_void_p(graph), None, byref(count))
    nodes = (c_void_p * count.value)()
    _call("cuGraphGetNodes", c_void_p(graph), nodes, byref(count))
    kernels = []
    for node in map(c_void_p, nodes):
        kind = c_int()
        _call("cuGraphNodeGetType", node, byref(kind))
        if kind.value == _KERNEL_NODE:
            kernels.append(_kernel_of(node, threads_per_multiprocessor))
    return kernels


def _kernel_of(node: c_void_p, threads_per_multiprocessor: int) -> Kernel:
    parameters = _KernelNode()
    _call("cuGraphKernelNodeGetParams_v2", node, byref(parameters))
    function = c_void_p(parameters.function)
    if not function:
        _call("cuKernelGetFunction", byref(function), c_void_p(parameters.kernel))
    grid, block = parameters.grid, parameters.block
    threads = block[0] * block[1] * block[2]
    name, registers, shared, resident = c_char_p(), c_int(), c_int(), c_int()
    _call("cuFuncGetName", byref(name), function)
    _call("cuFuncGetAttribute", byref(registers), _REGISTERS, function)
    _call("cuFuncGetAttribute", byref(shared), _STATIC_SHARED_BYTES, function)
    _call(
        "cuOccupancyMaxActiveBlocksPerMultiprocessor",
        byref(resident),
        function,
        threads,
        c_size_t(parameters.shared_bytes),
    )
    return Kernel(
        name=(name.value or b"").decode(errors="replace")[:160],
        blocks=grid[0] * grid[1] * grid[2],
        block_threads=threads,
        registers=registers.value,
        shared_bytes=shared.value + parameters.shared_bytes,
        occupancy=resident.value * -(-threads // 32) * 32 / threads_per_multiprocessor,
    )
