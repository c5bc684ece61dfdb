"""JAX arrays in and out. Results live in JAX's own pool, which holds most of a GPU's memory."""

from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp

from warpfold import _errors

# It left jax.experimental in JAX 0.8.
_enable_x64: Any = vars(jax if hasattr(jax, "enable_x64") else jax.experimental)["enable_x64"]


def has_x64() -> bool:
    """Whether JAX has 64-bit types at present."""
    return bool(jax.dtypes.canonicalize_dtype("int64") == "int64")


def export(operation: str, array: jax.Array) -> object:
    """A DLPack capsule of the array, once JAX has finished writing it."""
    if isinstance(array, jax.core.Tracer):
        raise _errors.TypeError(
            f"{operation}: a traced JAX value holds no data; call it outside jit, grad and vmap"
        )
    if array.is_deleted():
        raise _errors.ValueError(f"{operation}: the JAX array was deleted or donated")
    if len(array.devices()) > 1:
        raise _errors.ValueError(
            f"{operation}: the array is spread over {len(array.devices())} devices; "
            "jax.device_put it on one"
        )
    if array.sharding.memory_kind == "pinned_host":
        raise _errors.ValueError(
            f"{operation}: the array is offloaded to pinned host memory; pass numpy.asarray(x)"
        )
    try:
        return array.block_until_ready().__dlpack__()
    except (jax.errors.JaxRuntimeError, BufferError, NotImplementedError) as error:
        if "DLPack" not in str(error):
            raise
        raise _errors.TypeError(f"{operation}: JAX cannot share this array: {error}") from error


def empty(like: jax.Array, shape: tuple[int, ...], dtype: str) -> jax.Array:
    """A buffer that nothing else refers to, so that it may be written once."""
    (device,) = like.devices()
    with _enable_x64(True), jax.default_device(device), jax.ensure_compile_time_eval():
        # JAX may share a scalar constant between callers, but a broadcast makes a new buffer.
        return jnp.zeros(shape or (1,), dtype, device=device if like.committed else None)


def finish(buffer: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    """The written buffer in its shape, narrowed to 32 bits unless x64 is enabled."""
    dtype = jax.dtypes.canonicalize_dtype(buffer.dtype)
    if buffer.shape == shape and buffer.dtype == dtype:
        return buffer
    (device,) = buffer.devices()
    with _enable_x64(True), jax.default_device(device), jax.ensure_compile_time_eval():
        return buffer.astype(dtype).reshape(shape)
