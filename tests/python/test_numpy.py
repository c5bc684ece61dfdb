import array as array_module
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy_cases import cases, in_records, misaligned, swapped
from python_support import (
    DTYPES,
    FLOATS,
    assert_same,
    numpy_dtype,
    reference_index,
    small_integers,
    widened,
)

import warpfold


@pytest.mark.parametrize("name", ["max", "min"])
@given(case=cases())
def test_extremes_and_their_indices(name, case):
    x, plain, keywords = case
    values = getattr(np, name)(widened(plain), **keywords)
    indices = reference_index(f"arg{name}", plain, **keywords)
    pair = getattr(warpfold, f"{name}_with_index")(x, **keywords)
    for result in (pair.values, getattr(warpfold, name)(x, **keywords)):
        assert result.dtype == plain.dtype
        assert_same(result, values)
    for result in (pair.indices, getattr(warpfold, f"arg{name}")(x, **keywords)):
        assert result.dtype == np.int64
        assert_same(result, indices)


@pytest.mark.parametrize("name", ["sum", "prod"])
@given(case=cases([name for name in DTYPES if name not in FLOATS], min_side=0))
def test_integer_arithmetic_is_exact_and_wraps(name, case):
    x, plain, keywords = case
    result, expected = (getattr(module, name)(x, **keywords) for module in (warpfold, np))
    assert result.dtype == expected.dtype
    assert_same(result, getattr(np, name)(plain, **keywords))


@pytest.mark.parametrize("name", ["sum", "mean"])
@given(case=cases(FLOATS, st.floats(-8, 8, width=16)), invariant=st.booleans())
def test_float_sums_are_within_rounding(name, case, invariant):
    x, plain, keywords = case
    result = getattr(warpfold, name)(x, invariant=invariant, **keywords)
    assert result.dtype == plain.dtype
    exact = getattr(np, name)(widened(plain), **keywords)
    assert result.shape == exact.shape
    limits = ml_dtypes.finfo(plain.dtype)
    accumulator_eps = min(float(limits.eps), 2.0**-23)
    magnitude = getattr(np, name)(abs(widened(plain)), **keywords)
    bound = float(limits.eps) * abs(exact) + plain.size * accumulator_eps * magnitude
    assert np.all(abs(widened(result) - exact) <= bound + float(limits.smallest_subnormal))


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_product(dtype):
    x = np.array([[0.5, -4, 3], [2, 2, -0.25]], numpy_dtype(dtype))
    assert_same(warpfold.prod(x, 1), [-6, -1])


def test_mean_of_integers_is_float64():
    result = warpfold.mean(np.array([1, 2], np.int8))
    assert (type(result), result) == (np.float64, 1.5)


@pytest.mark.parametrize("dtype", ["float64", np.float64, np.dtype(">f8"), float, "f8"])
def test_spellings_of_dtype(dtype):
    assert warpfold.sum(np.ones(3, np.float16), dtype=dtype).dtype == np.float64


def test_dtype_casts_each_element_first():
    assert warpfold.sum([0.6, 0.6], dtype="int32") == 0
    assert warpfold.sum(np.array([100, 100], np.int8), dtype=np.int8) == -56
    assert warpfold.sum([1, 2], dtype="bfloat16").dtype == ml_dtypes.bfloat16


def test_empty_axes():
    empty = np.empty((2, 0), np.float32)
    assert_same(warpfold.sum(empty, 1), [0, 0])
    assert_same(warpfold.prod(empty, 1), [1, 1])
    assert_same(warpfold.mean(empty, 1), [np.nan, np.nan])
    assert warpfold.argmax(empty, 0).shape == (0,)


def test_a_scalar_takes_axis_zero_except_in_mean():
    assert warpfold.sum(np.float32(3), 0) == 3
    assert warpfold.argmax(np.array(3), -1, keepdims=True).shape == ()
    with pytest.raises(warpfold.AxisError):
        warpfold.mean(np.array(3.0), 0)


def test_aliases_and_numpy_integers():
    x = small_integers((3, 4))
    assert_same(warpfold.amax(x, dim=np.int32(1), keepdim=True), x.max(1, keepdims=True))
    assert_same(warpfold.amin(x=x, **{"".join(["ax", "is"]): (np.int64(0),)}), x.min(0))


@pytest.mark.parametrize(
    "value",
    [[[1, 5], [7, 2]], (1.5, 2.5), 7, True, range(5), array_module.array("q", [3, 4])],
    ids=lambda value: type(value).__name__,
)
def test_whatever_numpy_converts(value):
    result, expected = warpfold.sum(value), np.sum(value)
    assert (result.dtype, result) == (expected.dtype, expected)


def test_a_mapped_file_gives_a_plain_array(tmp_path):
    x = small_integers((5, 7))
    np.save(tmp_path / "x.npy", x)
    result = warpfold.sum(np.load(tmp_path / "x.npy", mmap_mode="r"), 0)
    assert type(result) is np.ndarray
    assert_same(result, x.sum(0))


def test_the_greatest_rank():
    x = np.arange(4.0).reshape((2,) + (1,) * 62 + (2,))
    assert_same(warpfold.sum(x, -1, keepdims=True), x.sum(-1, keepdims=True))


@pytest.mark.parametrize("store", [np.copy, misaligned, lambda x: x.astype(ml_dtypes.bfloat16)])
def test_the_input_is_not_copied(store):
    x = store(np.ones((1024, 1024), np.float32)).T[::-1]
    warpfold.max(x)
    tracemalloc.start()
    try:
        assert warpfold.max(x) == 1
        assert tracemalloc.get_traced_memory()[1] < x.nbytes // 100
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("store", [np.copy, misaligned, swapped, in_records, lambda x: x[::-1]])
def test_out_is_written_and_returned(store):
    x = small_integers((3, 4))
    out = store(np.zeros(3, np.float64))
    assert warpfold.sum(x, 1, out=out) is out
    assert_same(out, x.sum(1))


def test_out_for_two_results():
    x = small_integers((3, 4))
    out = np.empty(4, np.float32), np.empty(4, np.int64)
    result = warpfold.min_with_index(x, 0, out=out)
    assert isinstance(result, warpfold.ValuesAndIndices)
    assert result.values is out[0]
    assert result.indices is out[1]
    assert_same(out[0], x.min(0))
    assert_same(out[1], x.argmin(0))


def test_invariant_rows_keep_their_bits():
    batch = (8 * np.sin(np.arange(33 * 15193))).astype(np.float32).reshape(33, -1)
    together = warpfold.sum(batch, 1, invariant=True)
    alone = [warpfold.sum(row, invariant=True, threads=1) for row in batch]
    assert together.tobytes() == np.array(alone).tobytes()


@pytest.mark.large
def test_an_index_beyond_32_bits():
    x = np.zeros(2**32 + 9, np.int8)
    x[2**32 + 3] = 5
    assert warpfold.argmax(x) == 2**32 + 3
