"""The reference that results are compared with, and small helpers."""

import math
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np

import warpfold

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
ROOT = Path(__file__).resolve().parents[2]


def numpy_dtype(name):
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def small_integers(shape, dtype="float32", seed=0):
    """Values with many ties, whose sums are exact in any order."""
    low = 0 if dtype == "bool" or dtype.startswith("u") else -4
    high = 2 if dtype == "bool" else 5
    return np.random.default_rng(seed).integers(low, high, shape).astype(numpy_dtype(dtype))


def widened(x):
    x = np.asarray(x)
    return x.astype(np.float64) if x.dtype.name in FLOATS else x


def reference_index(name, x, axis, keepdims=False):
    """NumPy's argmax or argmin, extended to several axes, which count in row-major order."""
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis).astype(int)
    reduced = sorted(a % x.ndim for a in axes)
    kept = [a for a in range(x.ndim) if a not in reduced]
    length = math.prod(x.shape[a] for a in reduced)
    rows = widened(x).transpose(kept + reduced).reshape([*(x.shape[a] for a in kept), length])
    indices = getattr(np, name)(rows, axis=-1)
    return np.expand_dims(indices, tuple(reduced)) if keepdims else indices


def assert_same(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_array_equal(widened(actual), widened(expected))


def run_python(source, timeout=120, **environment):
    """Run `source` in a new interpreter that imports this warpfold, and return what it printed."""
    paths = [str(Path(warpfold.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **environment},
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Producer:
    """An array of a library that warpfold knows only through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
