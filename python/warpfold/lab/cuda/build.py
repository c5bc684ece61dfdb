"""Compiles the lab's CUDA sources into a cache folder, which may be filled on another machine."""

import ctypes
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from ..errors import LabError, UnavailableError
from ..files import replacing

SOURCES = Path(__file__).parent


def cache_directory() -> Path:
    """Where compiled kernels are kept."""
    if chosen := os.environ.get("WARPFOLD_LAB_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warpfold-lab"


def find_tool(name: str) -> str | None:
    """A program of the CUDA toolkit, from the PATH or the toolkit's usual place."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    return shutil.which(name) or shutil.which(name, path=toolkit / "bin")


def _build(name: str, suffix: str, architecture: int, flags: list[str]) -> Path:
    source = SOURCES / f"{name}.cu"
    # The compiler's version is left out of the name, so that a file built elsewhere is found.
    digest = hashlib.sha256(source.read_bytes() + " ".join(flags).encode()).hexdigest()[:16]
    target = cache_directory() / f"{name}-sm_{architecture}-{digest}{suffix}"
    if target.exists():
        return target
    nvcc = find_tool("nvcc")
    if nvcc is None:
        raise UnavailableError("nvcc was not found; install the CUDA toolkit or set CUDA_HOME")
    with replacing(target) as temporary:
        command = [nvcc, "-std=c++17", "-O3", f"-arch=sm_{architecture}", *flags]
        done = subprocess.run(
            [*command, "-o", temporary, source], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise LabError(f"nvcc could not compile {source.name}: {done.stderr.strip()}")
    return target


def cub_library(architecture: int) -> Path:
    """The shared library made from cub.cu."""
    return _build("cub", ".so", architecture, ["-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"])


def floor_cubin(architecture: int) -> Path:
    """The machine code of floor.cu."""
    return _build("floor", ".cubin", architecture, ["-cubin"])


def floor_cubin_by_nvrtc(architecture: int, cuda_major: str) -> bytes:
    """The same code without a toolkit, from the NVRTC that PyTorch has loaded."""
    try:
        nvrtc = ctypes.CDLL(f"libnvrtc.so.{cuda_major}")
    except OSError as error:
        raise UnavailableError("neither nvcc nor NVRTC was found") from error
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    source = (SOURCES / "floor.cu").read_bytes()
    options = (ctypes.c_char_p * 1)(f"--gpu-architecture=sm_{architecture}".encode())
    try:
        status = (
            nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"floor.cu", 0, None, None)
            or nvrtc.nvrtcCompileProgram(program, len(options), options)
            or nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
        )
        cubin = ctypes.create_string_buffer(size.value)
        if status := status or nvrtc.nvrtcGetCUBIN(program, cubin):
            raise LabError(f"NVRTC could not compile floor.cu (error {status})")
        return cubin.raw
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
