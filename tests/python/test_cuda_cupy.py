import numpy as np
import pytest
from python_support import assert_same, small_integers

import warpfold

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("dtype", ["int8", "float16"])
def test_results_on_a_reversed_view(dtype):
    values = small_integers((37, 1001), dtype)
    x, expected = cupy.asarray(values)[::-1, ::-2], values[::-1, ::-2]
    for axis in (0, 1, None):
        smallest, indices = warpfold.min_with_index(x, axis)
        assert (type(smallest), smallest.dtype, indices.dtype) == (cupy.ndarray, dtype, np.int64)
        assert_same(smallest.get(), expected.min(axis))
        assert_same(indices.get(), expected.argmin(axis))


def test_out():
    x, out = cupy.asarray(np.ones((2, 3), np.float32)), cupy.empty(2, np.float32)
    assert warpfold.sum(x, 1, out=out) is out
    assert out.get().tolist() == [3, 3]
    with pytest.raises(warpfold.TypeError, match="same kind"):
        warpfold.sum(x, 1, out=np.empty(2, np.float32))


@pytest.mark.parametrize("how", ["current", "object"])
def test_work_goes_to_the_right_stream(how):
    delay = cupy.RawKernel(
        'extern "C" __global__ void delay() {'
        "  for (long long start = clock64(); clock64() - start < 40000000;) {}"
        "}",
        "delay",
    )
    x = cupy.zeros(2**20, np.float32)
    stream = cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.Device().synchronize()
    with stream:  # Loading a kernel or growing a pool may synchronise.
        x.fill(2)
        warpfold.sum(x)
        delay((1,), (1,), ())
        x.fill(1)
        if how == "current":
            total = warpfold.sum(x)
    if how == "object":
        total = warpfold.sum(x, stream=stream)
    stream.synchronize()
    assert total.item() == 2**20


def test_graph_capture():
    x, out = cupy.empty(2**22, np.int16), cupy.empty((), np.int64)
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        stream.begin_capture()
        try:
            warpfold.sum(x, out=out)
        finally:
            graph = stream.end_capture()
        for value in (1, 2, 3):
            x.fill(value)
            graph.launch(stream)
            stream.synchronize()
            assert out.item() == value * 2**22
