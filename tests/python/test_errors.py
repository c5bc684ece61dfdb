import pickle
import sys

import numpy as np
import pytest

import warpfold as wf

X = np.arange(6, dtype=np.float32).reshape(2, 3)
MASKED = np.ma.masked_greater(X, 3)
READ_ONLY = np.broadcast_to(np.zeros(2, np.float32), 2)

BAD_CALLS = [
    (lambda: wf.sum(X, 2), wf.AxisError, r"sum: axis 2 is out of range for shape \(2, 3\)"),
    (lambda: wf.sum(X, 2**70), wf.AxisError, "out of range"),
    (lambda: wf.sum(X, (1, -1)), wf.AxisError, "twice"),
    (lambda: wf.sum(X, True), wf.TypeError, "not bool"),
    (lambda: wf.sum(X, 1.0), wf.TypeError, "not float"),
    (lambda: wf.sum(X, [0]), wf.TypeError, "a tuple of integers or None, not list"),
    (lambda: wf.sum(X, (0, None)), wf.TypeError, "must hold integers"),
    (lambda: wf.sum(X, 0, dim=0), wf.TypeError, "only one"),
    (lambda: wf.sum(X, 0, axis=0), wf.TypeError, "twice"),
    (lambda: wf.sum(X, 0, "float32"), wf.TypeError, "at most 2 positional"),
    (lambda: wf.sum(), wf.TypeError, "'x' is missing"),
    (lambda: wf.sum(X, axes=0), wf.TypeError, "did you mean 'axis'"),
    (lambda: wf.max(X, dtype="float32"), wf.TypeError, "unexpected keyword argument 'dtype'"),
    (lambda: wf.max(X[:, :0], 1), wf.ValueError, "is empty"),
    (lambda: wf.sum(X.astype(np.complex64)), wf.TypeError, "complex64"),
    (lambda: wf.sum(X.astype(np.longdouble)), wf.TypeError, "not supported"),
    (lambda: wf.sum(X.astype("m8[s]")), wf.TypeError, "timedelta"),
    (lambda: wf.sum(X.view("V2")), wf.TypeError, "not supported"),
    (lambda: wf.sum("text"), wf.TypeError, "not supported"),
    (lambda: wf.sum(object()), wf.TypeError, "object"),
    (lambda: wf.sum([[1], [2, 3]]), wf.ValueError, "not an array"),
    (lambda: wf.sum(MASKED), wf.TypeError, "filled"),
    (lambda: wf.sum([[MASKED], [X]]), wf.TypeError, "filled"),
    (lambda: wf.sum(X, dtype="flaot32"), wf.TypeError, "float32"),
    (lambda: wf.sum(X, dtype=[3]), wf.TypeError, "not an element type"),
    (lambda: wf.mean(X, dtype=int), wf.TypeError, "floating"),
    (lambda: wf.sum(X, threads=-1), wf.ValueError, "threads is -1"),
    (lambda: wf.sum(X, lanes=2**32), wf.ValueError, "lanes is 4294967296"),
    (lambda: wf.sum(X, unroll="4"), wf.TypeError, "unroll must be an integer"),
    (lambda: wf.sum(X, strategy="row"), wf.ValueError, "did you mean 'rows'"),
    (lambda: wf.sum(X, stream=0), wf.ValueError, "on the CPU"),
    (lambda: wf.sum(X, stream="main"), wf.TypeError, "CUDA stream"),
    (lambda: wf.sum(X, 1, out=X[:, 0]), wf.ValueError, "overlaps the input"),
    (lambda: wf.sum(X, 1, out=np.empty((2, 1))), wf.ValueError, r"out has shape \(2, 1\)"),
    (lambda: wf.sum(X, 1, out=READ_ONLY), wf.ValueError, "read-only"),
    (lambda: wf.sum(X, 1, out=[0, 0]), wf.ValueError, "no array at all"),
    (lambda: wf.sum(X, 1, out=np.empty(2), dtype="f4"), wf.TypeError, "dtype asks for"),
    (lambda: wf.argmax(X, 1, out=np.empty(2)), wf.TypeError, "int64"),
    (lambda: wf.max_with_index(X, 1, out=np.empty(2)), wf.TypeError, "a tuple of 2"),
    (lambda: wf.var(X, correction=1, ddof=1), wf.TypeError, "only one"),
    (lambda: wf.var(X, correction=np.inf), wf.ValueError, "finite"),
    (lambda: wf.std(X, ddof="1"), wf.TypeError, "ddof must be a real number, not str"),
    (lambda: wf.vector_norm(X, ord="fro"), wf.TypeError, "ord must be a real number"),
    (lambda: wf.vector_norm(X, ord=np.nan), wf.ValueError, "NaN"),
    (lambda: wf.vector_norm(X, ord=10**400), wf.ValueError, "fits a float64"),
    (lambda: wf.mean(X, correction=1), wf.TypeError, "unexpected keyword"),
    (lambda: wf.softmax(X, keepdims=True), wf.TypeError, "unexpected keyword"),
    (lambda: wf.softmax(X, dtype=int), wf.TypeError, "floating"),
    (lambda: wf.softmax(X, out=X), wf.ValueError, "overlaps the input"),
    (lambda: wf.topk(X), wf.TypeError, "'k' is missing"),
    (lambda: wf.topk(X, 4), wf.ValueError, "k is 4.*use 0 to 3"),
    (lambda: wf.topk(X, -1), wf.ValueError, "k is -1"),
    (lambda: wf.topk(X, 2**70), wf.ValueError, "use 0 to 3"),
    (lambda: wf.topk(X, 2.0), wf.TypeError, "k must be an integer, not float"),
    (lambda: wf.sort(X, (0, 1)), wf.AxisError, "exactly one"),
    (lambda: wf.sort(1.0), wf.AxisError, "out of range"),
    (lambda: wf.sort(X, lengths=[1, 2]), wf.TypeError, "unexpected keyword"),
    (lambda: wf.sum(X, -1, lengths=[1, 4]), wf.ValueError, "row 1 is 4.*use 0 to 3"),
    (lambda: wf.sum(X, -1, lengths=[-1, 1]), wf.ValueError, "row 0 is -1"),
    (lambda: wf.sum(X, -1, lengths=np.full(2, 2**64 - 1, "u8")), wf.ValueError, "use 0 to 3"),
    (lambda: wf.sum(X, -1, lengths=[1.0, 2.0]), wf.TypeError, "lengths have type float64"),
    (lambda: wf.sum(X, -1, lengths=[True, True]), wf.TypeError, "lengths have type bool"),
    (lambda: wf.sum(X, -1, lengths=[1, 2, 3]), wf.ValueError, r"in shape \(2,\)"),
    (lambda: wf.sum(X, 0, lengths=[1, 2, 2]), wf.AxisError, "last axis"),
    (lambda: wf.sum(X, lengths=[1, 2]), wf.AxisError, "last axis"),
    (lambda: wf.logprobs(X), wf.TypeError, "'tokens' is missing"),
    (lambda: wf.logprobs(X, [0, 1], 0), wf.ValueError, r"in shape \(3,\)"),
    (lambda: wf.logprobs(X, 0, None), wf.AxisError, "exactly one"),
    (lambda: wf.describe(X, out=np.empty(())), wf.TypeError, "a tuple of 7"),
    (lambda: wf.explain("topk", X), wf.TypeError, "needs k="),
    (lambda: wf.explain("sum", X, k=1), wf.TypeError, "sum takes no k="),
    (lambda: wf.explain("sort", X, keepdims=True), wf.TypeError, "takes no keepdims="),
    (lambda: wf.explain("sum", X, 1, lengths=[1]), wf.ValueError, r"in shape \(2,\)"),
    (lambda: wf.explain("argmx", X), wf.ValueError, "did you mean 'argmax'"),
    (lambda: wf.explain("sum"), wf.TypeError, "either an array or shape"),
    (lambda: wf.explain("sum", X, shape=3), wf.TypeError, "either an array or shape"),
    (lambda: wf.explain("sum", shape=(-1, 2)), wf.ValueError, "negative"),
    (lambda: wf.explain("sum", shape=3, device="cuda:x"), wf.ValueError, "unknown device"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_a_bad_call_names_its_cause_and_leaves_the_library_usable(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert wf.sum(X) == 15


@pytest.mark.parametrize(
    ("error", "built_in"),
    [
        (wf.AxisError, ValueError),
        (wf.AxisError, IndexError),
        (wf.ValueError, ValueError),
        (wf.TypeError, TypeError),
        (wf.FileError, OSError),
        (wf.DeviceError, RuntimeError),
        (wf.CompileError, RuntimeError),
        (wf.OutOfMemoryError, MemoryError),
    ],
)
def test_errors_are_built_in_ones_and_survive_pickling(error, built_in):
    restored = pickle.loads(pickle.dumps(error("why")))
    assert isinstance(restored, built_in)
    assert isinstance(restored, wf.Error)
    assert str(restored) == "why"


def test_calls_leak_no_references():
    x, out, axis = X.copy(), np.empty(2, np.float32), (1,)
    lengths = np.ones(2, np.uint8)
    watched = (x, out, axis, lengths, wf.ValuesAndIndices)
    wf.max_with_index(x, axis)
    before = [sys.getrefcount(value) for value in watched]
    for _ in range(20):
        wf.max_with_index(x, axis)
        wf.sum(x, axis, out=out, lengths=lengths)
        wf.sort(x.T, None)
        with pytest.raises(wf.ValueError):
            wf.sum(x, 0, out=out)
    assert [sys.getrefcount(value) for value in watched] == before
    result = wf.sum(x, 1)
    fresh = np.empty(2)
    assert sys.getrefcount(result) == sys.getrefcount(fresh)
