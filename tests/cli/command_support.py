"""Running the command, and writing files that no honest writer would."""

import functools
import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(
    os.environ.get("WARPFOLD_COMMAND") or Path(__file__).parents[2] / "build" / "warpfold"
).resolve()
DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64"),
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def run(*arguments, status=0, **options):
    """Runs the command, which must end with `status`, or with any status if that is None."""
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        timeout=120,
        check=False,
        **options,
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def failure(*arguments, status=1, **options):
    """The message of a run that must fail without printing a result."""
    done = run(*arguments, status=status, **options)
    assert not done.stdout
    assert done.stderr.startswith("warpfold: ")
    return done.stderr


def document(*arguments):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run(*arguments, "--json").stdout, parse_constant=refuse)


def results(*arguments):
    """The entries of --json, by tensor name."""
    return {entry["tensor"]: entry for entry in document(*arguments)["results"]}


def outputs_of(entry):
    """An entry's outputs as arrays; bfloat16 becomes float32."""
    return [
        np.array(output["data"], output["dtype"].replace("bfloat16", "float32")).reshape(
            output["shape"]
        )
        for output in entry["outputs"].values()
    ]


def reduced(*arguments):
    """The only output for the only tensor."""
    (entry,) = results(*arguments).values()
    (output,) = outputs_of(entry)
    return output


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


@functools.cache
def gpu_problem():
    return document("info")["gpu_problem"]


def require_device(device):
    if device != "cpu" and gpu_problem():
        pytest.skip(f"no usable GPU: {gpu_problem()}")


def sample(shape, dtype="float32", seed=0):
    """Small integers, so that every order of arithmetic gives the exact result."""
    kind = np.dtype(dtype).kind
    low, high = {"b": (0, 2), "u": (0, 7)}.get(kind, (-6, 7))
    return np.asarray(np.random.default_rng(seed).integers(low, high, shape)).astype(dtype)


def save(folder, array, name="input.npy"):
    np.save(folder / name, array)
    return folder / name


def npy_bytes(header, data=b"", version=1):
    text = header.encode()
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([version, 0]) + length + text + data


def safetensors_bytes(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def write(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name
