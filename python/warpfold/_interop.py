"""The extension's slow paths for types, streams, NumPy, CuPy and DLPack producers.

A library is imported only once the caller has passed one of its arrays.
"""

import contextlib
import functools
import sys
from typing import Any

from warpfold import _errors

_DLPACK_CUDA_DEVICES = (2, 13)  # Device memory and managed memory.
_DLPACK_DEFAULT_STREAM = 1


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def library_name(array: object) -> str:
    """Which of the extension's libraries serves arrays of this type."""
    if _is_instance(array, "torch", "Tensor"):
        return "torch"
    if _is_instance(array, "cupy", "ndarray"):
        return "cupy"
    if _is_instance(array, "jax", "Array"):
        return "jax"
    if _is_instance(array, "numpy", "ndarray") or _is_instance(array, "numpy", "generic"):
        return "numpy"
    return "dlpack" if hasattr(type(array), "__dlpack__") else "numpy"


def dtype_name(dtype: Any) -> str:
    """NumPy's name for a type of any library."""
    try:
        return _cached_dtype_name(dtype)
    except (TypeError, ValueError):
        if isinstance(dtype, str):
            return dtype  # The extension refuses it, and suggests the nearest name.
        raise _errors.TypeError(
            f"{dtype!r} is not an element type; use one such as 'float32'"
        ) from None


@functools.lru_cache(maxsize=64, typed=True)
def _cached_dtype_name(dtype: Any) -> str:
    if _is_instance(dtype, "torch", "dtype"):
        return str(dtype).removeprefix("torch.")
    import numpy as np

    return str(np.dtype(dtype).name)


def stream_handle(stream: Any) -> object:
    """The `cudaStream_t` of a stream object. Anything else comes back as it is."""
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1]
    return getattr(stream, "ptr", stream)


def as_plain_numpy(operation: str, value: object) -> Any:
    """`value` as an ndarray that is no subclass, without a copy if it is an array already."""
    import numpy as np

    try:
        array = np.asanyarray(value)
    except ValueError as error:
        raise _errors.ValueError(f"{operation}: the input is not an array: {error}") from error
    if _is_instance(array, "numpy.ma", "MaskedArray") or _holds_masked_array(value):
        raise _errors.TypeError(
            f"{operation}: the mask of a masked array would be ignored; "
            "pass x.filled(value) or x.compressed()"
        )
    return np.asarray(array)


def _holds_masked_array(value: object) -> bool:
    masked = getattr(sys.modules.get("numpy.ma"), "MaskedArray", None)
    if masked is None or not isinstance(value, list | tuple):
        return False
    kinds = set(map(type, value))
    if any(issubclass(kind, masked) for kind in kinds):
        return True
    nested = any(issubclass(kind, list | tuple) for kind in kinds)
    return nested and any(map(_holds_masked_array, value))


@functools.cache
def numpy_bfloat16() -> Any:
    """The dtype that ml_dtypes adds to NumPy."""
    import numpy as np

    try:
        import ml_dtypes
    except ImportError:
        raise _errors.TypeError("NumPy has no bfloat16 of its own; pip install ml_dtypes") from None
    return np.dtype(ml_dtypes.bfloat16)


class _StreamHandle:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


def cupy_empty(shape: tuple[int, ...], dtype: object, device: int, stream: int | None) -> Any:
    """An array from the memory pool of the stream that will write it."""
    cupy = sys.modules["cupy"]
    cuda = cupy.cuda
    if stream is None and cuda.runtime.getDevice() == device:
        return cupy.empty(shape, dtype)
    with cuda.Device(device):
        if stream is None or stream == cuda.get_current_stream().ptr:
            scope = contextlib.nullcontext()
        elif stream == 0:
            scope = cuda.Stream.null
        elif hasattr(cuda.Stream, "from_external"):
            scope = cuda.Stream.from_external(_StreamHandle(stream))
        else:
            scope = cuda.ExternalStream(stream)
        with scope:
            return cupy.empty(shape, dtype)


def export_dlpack(operation: str, array: Any, stream: int) -> object:
    """A capsule whose memory is ready for work queued on `stream`."""
    if not hasattr(array, "__dlpack__"):
        raise _errors.TypeError(f"{operation}: a {type(array).__name__} is not a DLPack array")
    on_gpu = array.__dlpack_device__()[0] in _DLPACK_CUDA_DEVICES
    keywords = {"stream": stream or _DLPACK_DEFAULT_STREAM} if on_gpu else {}
    try:
        return array.__dlpack__(max_version=(1, 0), **keywords)
    except TypeError:  # A producer from before DLPack 1.0.
        return array.__dlpack__(**keywords)


def adopt_dlpack(like: Any, result: Any, dtype: str) -> Any:
    """`result` as an array of `like`'s library, or else of NumPy where NumPy can import it."""
    if hasattr(like, "__array_namespace__"):
        return like.__array_namespace__().from_dlpack(result)
    if result.__dlpack_device__()[0] in _DLPACK_CUDA_DEVICES or dtype == "bfloat16":
        return result
    import numpy as np

    return np.from_dlpack(result)
