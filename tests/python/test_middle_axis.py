"""A short middle axis, over which the CPU tiles the first axis or the last, by their sizes."""

import itertools

import numpy as np
import pytest

import warpfold


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", ["sum", "argmax", "var", "softmax", "count_nonzero"])
def test_it_gives_the_bits_of_contiguous_rows(name, dtype):
    operation = getattr(warpfold, name)
    generator = np.random.default_rng(0)
    for length, inner in itertools.product([5, 24, 64], [3, 4, 8, 13, 24]):
        x = (8 * generator.random((37, length, inner))).astype(dtype)
        expected = operation(x.swapaxes(1, 2).copy(), 2)
        if name == "softmax":
            expected = expected.swapaxes(1, 2)
        np.testing.assert_array_equal(operation(x, 1), expected, strict=True)
