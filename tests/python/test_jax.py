import numpy as np
import pytest
from python_support import assert_same, small_integers

import warpfold

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    try:
        return jax.devices(request.param)[0]
    except RuntimeError as error:
        pytest.skip(f"JAX has no {request.param} device: {error}")


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32"])
def test_results_are_jax_arrays_of_jax_types(device, dtype):
    values = small_integers((5, 7), dtype)
    result = warpfold.max_with_index(jax.device_put(values, device), 1)
    assert all(isinstance(part, jax.Array) and part.devices() == {device} for part in result)
    assert (result.values.dtype, result.indices.dtype) == (values.dtype, np.int32)
    assert_same(result.values, values.max(1))
    assert_same(result.indices, values.argmax(1))


def test_results_have_buffers_of_their_own(device):
    inputs = [jax.device_put(np.full((2, 3), n, np.float32), device) for n in (1, 2)]
    for axis, count in [(None, 6), (1, 3)]:
        first, second = (warpfold.sum(x, axis) for x in inputs)
        assert_same(first, np.full(first.shape, count))
        assert_same(second, np.full(first.shape, 2 * count))
        assert not np.any(jnp.zeros(first.shape, device=device))


def test_64_bit_results_follow_x64(device):
    x = jax.device_put(np.full(4, 2**30, np.int32), device)
    narrow = warpfold.mean(x)
    assert (narrow.dtype, narrow.shape, narrow) == (np.float32, (), 2**30)
    with jax.enable_x64(True):
        wide = np.asarray(warpfold.sum(x))
    assert (wide.dtype, wide) == (np.int64, 2**32)


def test_work_is_ordered_with_jax_both_ways(device):
    @jax.jit
    def slowly_filled(x, value):
        return jax.lax.fori_loop(0, 50, lambda _, y: y * 0.5 + value * 0.5, x)

    zeros = jax.device_put(np.zeros((64, 2**14), np.float32), device)
    doubled = [2 * warpfold.mean(slowly_filled(zeros, float(n)), 1) for n in range(1, 9)]
    for n, result in enumerate(doubled, 1):
        np.testing.assert_allclose(result, 2 * n, rtol=1e-5)


def test_an_uncommitted_input_gives_an_uncommitted_result():
    assert not warpfold.sum(jnp.ones((2, 3)), 1).committed


def test_a_concrete_array_works_while_tracing():
    constant = jnp.arange(4.0)
    assert jax.jit(lambda y: y + warpfold.sum(constant))(1.0) == 7


def test_what_jax_cannot_lend_is_refused():
    x = jnp.ones((2, 3))
    with pytest.raises(warpfold.TypeError, match="outside jit"):
        jax.jit(warpfold.sum)(x)
    with pytest.raises(warpfold.TypeError, match="immutable"):
        warpfold.sum(x, 1, out=jnp.ones(2))
    with pytest.raises(warpfold.TypeError, match="complex64"):
        warpfold.sum(x.astype("complex64"))
    with pytest.raises(warpfold.TypeError, match="cannot share"):
        warpfold.sum(x.astype("int4"))
    x.delete()
    with pytest.raises(warpfold.ValueError, match="deleted"):
        warpfold.sum(x)


@pytest.mark.large
def test_an_index_that_int32_cannot_hold_is_refused():
    with pytest.raises(warpfold.ValueError, match="jax_enable_x64"):
        warpfold.argmax(jnp.zeros((2**16, 2**15 + 1), "int8"))
