"""topk and the sorts against NumPy's stable sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy_cases import cases
from python_support import Producer, assert_same, widened

import warpfold


def stable_order(x, axis, descending):
    """NaN is the largest value, and ties keep their order in both directions."""
    ranks = np.unique(widened(x), return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, axis, kind="stable")


def any_axis(x):
    return st.none() | st.integers(-x.ndim, x.ndim - 1) if x.ndim else st.none()


def assert_elements_at(values, x, indices, axis):
    expected = np.take_along_axis(x.ravel() if axis is None else x, indices, axis or 0)
    assert values.dtype == x.dtype
    assert_same(values, expected)
    zeros = widened(expected) == 0
    assert_same(np.signbit(widened(values))[zeros], np.signbit(widened(expected))[zeros])


@given(case=cases(min_side=0), descending=st.booleans(), data=st.data())
def test_sorts(case, descending, data):
    x, plain, _ = case
    axis = data.draw(any_axis(plain))
    order = stable_order(plain, axis, descending)
    pair = warpfold.sort_with_index(x, axis, descending=descending)
    assert_same(pair.indices, order)
    assert_elements_at(pair.values, plain, order, axis)
    assert_same(warpfold.argsort(x, axis, descending=descending, stable=False), order)
    assert_elements_at(warpfold.sort(x, axis, descending=descending), plain, order, axis)


@given(case=cases(min_side=0), largest=st.booleans(), data=st.data())
def test_topk(case, largest, data):
    x, plain, _ = case
    axis = data.draw(any_axis(plain))
    order = stable_order(plain, axis, largest)
    k = data.draw(st.integers(0, order.shape[axis or 0]))
    order = order.take(np.arange(k), axis or 0)
    values, indices = warpfold.topk(x, k, axis, largest=largest)
    assert_same(indices, order)
    assert_elements_at(values, plain, order, axis)


def test_the_default_axis_is_the_last():
    x = np.array([[3, 1, 2], [0, 5, 4]])
    assert warpfold.sort(x).tolist() == [[1, 2, 3], [0, 4, 5]]
    assert warpfold.sort(x, dim=0).tolist() == [[0, 1, 2], [3, 5, 4]]
    assert warpfold.topk(x, k=np.int8(1)).indices.tolist() == [[0], [1]]
    assert warpfold.argsort(Producer(x.T), None).tolist() == [1, 2, 4, 0, 5, 3]


def test_topk_into_given_arrays():
    out = np.empty((2, 1)).T, np.empty((2, 1), np.int64).T
    result = warpfold.topk([[1.0, 7.0, 4.0]], 2, out=out)
    assert result.values is out[0]
    assert [array.tolist() for array in out] == [[[7, 4]], [[1, 2]]]


def test_topk_is_in_order_even_if_that_is_not_asked_for():
    assert_same(warpfold.topk(np.array([2, 9, 1, 5]), 3, sorted=False).indices, [1, 3, 0])


def test_a_scalar_has_no_axis_to_sort():
    with pytest.raises(warpfold.AxisError, match=r"reshape it to \(1,\)"):
        warpfold.sort(np.float32(2))
