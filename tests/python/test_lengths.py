"""`lengths=`: a row's result is that of its first elements alone."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from python_support import INTEGERS, Producer, assert_same, small_integers

import warpfold
from warpfold import _native

WITH_LENGTHS = [
    name
    for name in _native.OPERATIONS
    if "lengths" in inspect.signature(getattr(warpfold, name)).parameters
]


def outputs_of(name, x, **keywords):
    extra = {"topk": {"k": 1}, "logprobs": {"tokens": np.zeros(x.shape[:-1], int)}}.get(name, {})
    result = getattr(warpfold, name)(x, axis=-1, invariant=True, **extra, **keywords)
    return result if isinstance(result, tuple) else (result,)


def test_only_the_sorts_take_none():
    assert set(_native.OPERATIONS) - set(WITH_LENGTHS) == {"sort", "argsort", "sort_with_index"}


@pytest.mark.parametrize("name", WITH_LENGTHS)
@settings(max_examples=15)
@given(
    lengths=hnp.arrays(
        st.sampled_from([*INTEGERS, ">i4"]),
        hnp.array_shapes(min_dims=0, max_dims=2, max_side=3),
        elements=st.integers(1, 70),
    ),
    arrange=st.sampled_from([np.asarray, np.transpose, np.flip, np.ndarray.tolist]),
)
def test_a_row_is_its_first_elements(name, lengths, arrange):
    given_lengths = arrange(lengths)
    lengths = np.asarray(given_lengths)
    x = small_integers((*lengths.shape, 70))
    x[np.arange(70) >= lengths[..., None]] = np.nan
    together = outputs_of(name, x, lengths=given_lengths)
    for row, length in np.ndenumerate(lengths):
        for whole, alone in zip(together, outputs_of(name, x[row][:length]), strict=True):
            assert_same(whole[row][:length] if "softmax" in name else whole[row], alone)


@pytest.mark.parametrize("name", WITH_LENGTHS)
@pytest.mark.parametrize(
    ("shape", "dtype", "arrange"),
    [
        ((9001, 5), np.float64, np.asarray),
        ((2, 301, 128), np.float32, np.asfortranarray),
        ((61, 7, 70), np.float16, np.flip),
        ((700, 1), np.int8, np.asarray),
    ],
)
def test_many_short_rows_give_what_a_few_do(name, shape, dtype, arrange):
    """The CPU groups many short rows by length, and takes seven or fewer one at a time."""
    generator = np.random.default_rng(0)
    x = arrange((3 * generator.standard_normal(shape)).astype(dtype))
    lengths = generator.integers(0, shape[-1] + 1, shape[:-1])
    tokens = generator.integers(-1, shape[-1], shape[:-1])

    def outputs(rows):
        extra = {"topk": {"k": 1}, "logprobs": {"tokens": tokens[rows]}}.get(name, {})
        result = getattr(warpfold, name)(x[rows], axis=-1, lengths=lengths[rows], **extra)
        return result if isinstance(result, tuple) else (result,)

    together = outputs(...)
    for outer in np.ndindex(shape[:-2]):
        for start in range(0, shape[-2], 7):
            rows = (*outer, slice(start, start + 7))
            for whole, few in zip(together, outputs(rows), strict=True):
                assert whole[rows].tobytes() == few.tobytes()


def test_what_lies_beyond_a_row():
    x, lengths = np.full((2, 3), 4.0), [0, 2]
    assert_same(warpfold.sum(x, -1, lengths=lengths), [0, 8])
    assert_same(warpfold.argmax(x, -1, lengths=lengths), [-1, 0])
    assert_same(warpfold.softmax(x, lengths=lengths), [[0, 0, 0], [0.5, 0.5, 0]])
    assert_same(warpfold.topk(x, 3, lengths=lengths).indices, [[-1, -1, -1], [0, 1, -1]])
    assert warpfold.sum(x[:0], -1, lengths=[]).shape == (0,)


def test_arrays_of_different_libraries():
    torch = pytest.importorskip("torch")
    jnp = pytest.importorskip("jax.numpy")
    kinds = [np.asarray, torch.from_numpy, jnp.asarray, Producer]
    x, lengths = np.ones((2, 5), np.float32), np.array([4, 0, 2], np.int16)[::2]
    for kind in kinds:
        for lengths_kind in kinds:
            assert warpfold.sum(kind(x), -1, lengths=lengths_kind(lengths)).tolist() == [4, 2]
