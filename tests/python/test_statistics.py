"""The statistics and the softmax family against NumPy and SciPy in float64."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy_cases import cases
from python_support import FLOATS, assert_same, reference_index, widened

import warpfold

special = pytest.importorskip("scipy.special")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of NaN and the like.

MODERATE = st.floats(-16, 16, width=16)
SMALL_TYPES = ["bool", "int8", "uint8", *FLOATS]


def assert_close(actual, expected, like, scale=0.0):
    """Within a few roundings, in the type that `like` gives, of each value or else of `scale`."""
    dtype = like.dtype if like.dtype.name in FLOATS else np.dtype(np.float64)
    assert (actual.dtype, actual.shape) == (dtype, np.shape(expected))
    limits = ml_dtypes.finfo(dtype)
    tolerance = float(limits.eps) * (1 if dtype.itemsize == 2 else 64)
    overflowed = np.isinf(np.asarray(expected).astype(dtype))
    np.testing.assert_allclose(
        widened(actual),
        np.where(overflowed, np.copysign(np.inf, expected), expected),
        rtol=tolerance,
        atol=tolerance * scale + float(limits.smallest_subnormal),
    )


@given(case=cases(SMALL_TYPES, MODERATE, min_side=0), correction=st.sampled_from([0, 1, 0.5]))
def test_variance(case, correction):
    x, plain, keywords = case
    wide = plain.astype(np.float64)
    variance = np.var(wide, ddof=correction, **keywords)
    both = warpfold.var_mean(x, correction=correction, **keywords)
    assert_close(both.var, variance, plain)
    assert_close(both.mean, np.mean(wide, **keywords), plain, scale=16)
    assert_close(warpfold.var(x, ddof=correction, **keywords), variance, plain)
    assert_close(warpfold.std(x, ddof=correction, **keywords), np.sqrt(variance), plain)


@given(
    case=cases(SMALL_TYPES, MODERATE),
    order=st.sampled_from([0, 1, 2, 3, 0.5, -1, np.inf, -np.inf]),
)
def test_vector_norm(case, order):
    x, plain, keywords = case
    expected = np.linalg.vector_norm(plain.astype(np.float64), ord=order, **keywords)
    assert_close(warpfold.vector_norm(x, ord=order, **keywords), expected, plain)


@given(case=cases(min_side=0))
def test_truth_and_counts(case):
    x, plain, keywords = case
    for name, dtype in [("all", bool), ("any", bool), ("count_nonzero", np.int64)]:
        result = getattr(warpfold, name)(x, **keywords)
        assert result.dtype == dtype
        assert_same(result, getattr(np, name)(widened(plain), **keywords))


@given(case=cases())
def test_aminmax(case):
    x, plain, keywords = case
    result = warpfold.aminmax(x, **keywords)
    assert result.min.dtype == result.max.dtype == plain.dtype
    assert_same(result.min, np.min(widened(plain), **keywords))
    assert_same(result.max, np.max(widened(plain), **keywords))


@given(case=cases(FLOATS, MODERATE | st.just(np.nan)))
def test_skipping_nan(case):
    x, plain, keywords = case
    wide = widened(plain)
    assert_close(warpfold.nansum(x, **keywords), np.nansum(wide, **keywords), plain, scale=16)
    assert_close(warpfold.nanmean(x, **keywords), np.nanmean(wide, **keywords), plain, scale=16)
    for name, loser in [("max", -np.inf), ("min", np.inf)]:
        values = getattr(np, f"nan{name}")(wide, **keywords)
        indices = reference_index(f"arg{name}", np.nan_to_num(wide, nan=loser), **keywords)
        assert_same(getattr(warpfold, f"nan{name}")(x, **keywords), values)
        assert_same(
            getattr(warpfold, f"nanarg{name}")(x, **keywords),
            np.where(np.isnan(values), -1, indices),
        )


@given(case=cases(FLOATS, MODERATE | st.sampled_from([np.nan, np.inf, -np.inf])))
def test_describe(case):
    x, plain, keywords = case
    wide = widened(plain)
    finite = np.where(np.isfinite(wide), wide, np.nan)
    found = warpfold.describe(x, **keywords)
    assert_same(found.count, np.sum(np.ones(wide.shape), **keywords))
    assert_same(found.min, np.nanmin(finite, **keywords))
    assert_same(found.max, np.nanmax(finite, **keywords))
    np.testing.assert_allclose(found.mean, np.nanmean(finite, **keywords), atol=1e-5)
    np.testing.assert_allclose(found.std, np.nanstd(finite, **keywords), rtol=1e-5, atol=1e-12)
    assert_same(found.nans, np.sum(np.isnan(wide), **keywords))
    assert_same(found.infinities, np.sum(np.isinf(wide), **keywords))


@given(case=cases(["bool", *FLOATS], MODERATE, min_dims=1))
def test_the_softmax_family(case):
    x, plain, keywords = case
    wide, axis = plain.astype(np.float64), keywords["axis"]
    logs = wide - special.logsumexp(wide, axis, keepdims=True)
    assert_close(warpfold.logsumexp(x, **keywords), special.logsumexp(wide, **keywords), plain, 1)
    assert_close(warpfold.softmax(x, axis), np.exp(logs), plain)
    assert_close(warpfold.log_softmax(x, axis), logs, plain, scale=1)


def test_softmax_defaults_to_the_last_axis_and_can_be_safe():
    x = np.array([[-np.inf, -np.inf], [5, 5]], np.float16)
    assert_same(warpfold.softmax(x), [[np.nan, np.nan], [0.5, 0.5]])
    assert_same(warpfold.softmax(x, safe=True), [[0, 0], [0.5, 0.5]])
    assert_same(warpfold.log_softmax(x, safe=True)[0], [-np.inf, -np.inf])
    assert_same(warpfold.softmax(x, dim=0), [[0, 0], [1, 1]])
    assert warpfold.softmax(x, dtype="float32").dtype == np.float32
    assert warpfold.softmax(3.0) == 1


@given(case=cases(FLOATS, MODERATE, min_dims=1), data=st.data())
def test_logprobs(case, data):
    x, plain, keywords = case
    axis = keywords["axis"]
    assume(isinstance(axis, int))
    wide = widened(plain)
    total = special.logsumexp(wide, axis)
    dtypes = st.sampled_from(["uint8", "int32", "int64", ">i8"])
    choices = st.integers(0, plain.shape[axis] - 1)
    tokens = data.draw(hnp.arrays(dtypes, np.shape(total)[::-1], elements=choices)).T
    logs = special.log_softmax(wide, axis)
    chosen = np.take_along_axis(logs, np.expand_dims(tokens, axis), axis).squeeze(axis)

    found = warpfold.logprobs(x, tokens, axis)
    like = np.empty(0, np.float64 if plain.dtype == np.float64 else np.float32)
    assert_close(found.logprob, chosen, like, scale=1)
    assert_close(found.logsumexp, total, like, scale=1)
    assert_close(found.entropy, special.entr(np.exp(logs)).sum(axis), like, scale=1)


def test_an_ignored_token_has_no_logprob():
    logprob, total, _ = warpfold.logprobs(logits=np.zeros((3, 4)), tokens=[-100, 1, 4])
    np.testing.assert_allclose(logprob, [np.nan, -np.log(4), np.nan])
    np.testing.assert_allclose(total, np.log(4))
