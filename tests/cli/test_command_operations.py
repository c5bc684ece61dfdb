"""Every operation and flag against NumPy."""

import itertools
import re

import numpy as np
import pytest
from command_support import (
    DEVICES,
    DTYPES,
    assert_same,
    failure,
    gpu_problem,
    outputs_of,
    reduced,
    require_device,
    results,
    run,
    sample,
    save,
)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "operation", ["argmax", "argmin", "max", "amax", "min", "amin", "sum", "mean", "prod"]
)
def test_each_type(tmp_path, operation, device):
    require_device(device)
    arrays = {dtype: sample((5, 4), dtype) for dtype in DTYPES}
    paths = {dtype: save(tmp_path, array, f"{dtype}.npy") for dtype, array in arrays.items()}
    table = results(operation, tmp_path, "--axis", -1, "--device", device)
    for dtype, array in arrays.items():
        (output,) = outputs_of(table[str(paths[dtype])])
        assert_same(output, getattr(np, operation)(array, axis=-1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("extreme", ["max", "min"])
def test_values_with_indices(tmp_path, extreme, order, device):
    require_device(device)
    array = np.asarray(sample((7, 9)), order=order)
    path = save(tmp_path, array)
    (entry,) = results(f"{extreme}_with_index", path, "--axis", 0, "--device", device).values()
    assert list(entry["outputs"]) == ["values", "indices"]
    values, indices = outputs_of(entry)
    assert_same(values, getattr(array, extreme)(0))
    assert_same(indices, getattr(array, f"arg{extreme}")(0))


@pytest.mark.parametrize("keepdims", [False, True])
def test_every_set_of_axes(tmp_path, keepdims):
    array = sample((3, 4, 5))
    path = save(tmp_path, array)
    for size in range(4):
        for axes in itertools.combinations((0, -2, 2), size):
            flags = ["--axis", axes] + ["--keepdims"] * keepdims
            assert_same(reduced("sum", path, *flags), array.sum(axes, keepdims=keepdims))


@pytest.mark.parametrize(
    "flags", [["--axis", "0,2"], ["--axis", "-1,-3"], ["--axis=-1,0"], ["--axis", 0, "--axis", -1]]
)
def test_spellings_of_several_axes(tmp_path, flags):
    array = sample((3, 4, 5))
    assert_same(reduced("sum", *flags, save(tmp_path, array)), array.sum((0, 2)))


def test_result_type(tmp_path):
    path = save(tmp_path, np.full(3000, 100, np.float16))
    assert_same(reduced("sum", path, "--dtype", "float32"), np.float32(300000))
    assert "cannot have type float32" in failure("argmax", path, "--dtype", "float32")


def test_invariant_rows_do_not_depend_on_batch_or_threads(tmp_path):
    batch = np.random.default_rng(1).standard_normal((9, 70001), np.float32)
    flags = ["--axis", -1, "--invariant"]
    together = reduced("sum", save(tmp_path, batch), *flags, "--threads", 3)
    assert_same(reduced("sum", save(tmp_path, batch[4]), *flags, "--threads", 1), together[4])


def test_timing_and_notes_stay_off_standard_output(tmp_path):
    done = run("sum", save(tmp_path, np.ones(1024)), "--time", "--strategy", "rows")
    assert done.stdout == "1024.0\n"
    assert re.search(r"8\.0 KiB on cpu in [\d.]+ ms \([\d.]+ GB/s\)", done.stderr)
    assert "add --device cuda" in done.stderr


def test_wrong_axes(tmp_path):
    path = save(tmp_path, sample((8, 0)))
    assert "axis 3 is out of range for shape (8, 0)" in failure("sum", path, "--axis", 3)
    assert "twice" in failure("sum", path, "--axis", "1,-1")
    assert "is empty" in failure("max", path, "--axis", 1)


def test_a_gpu_that_is_not_there(tmp_path):
    message = failure("sum", save(tmp_path, sample(3)), "--device", "cuda:99")
    assert (gpu_problem() or "99") in message
