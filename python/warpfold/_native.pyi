from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from warpfold._reports import Explanation, SystemInfo
from warpfold._results import ValuesAndIndices

_Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

# Naming the array types here would make every user's type checker need all of the libraries.
_Array: TypeAlias = Any

VERSION: str
OPERATIONS: tuple[str, ...]

def argmax(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def argmin(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def max(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def min(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def max_with_index(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: tuple[_Array, _Array] | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> ValuesAndIndices[_Array]: ...
def min_with_index(
    x: _Array,
    axis: _Axis = None,
    *,
    keepdims: bool = False,
    out: tuple[_Array, _Array] | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> ValuesAndIndices[_Array]: ...
def sum(
    x: _Array,
    axis: _Axis = None,
    *,
    dtype: object = None,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def mean(
    x: _Array,
    axis: _Axis = None,
    *,
    dtype: object = None,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...
def prod(
    x: _Array,
    axis: _Axis = None,
    *,
    dtype: object = None,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> _Array: ...

amax = max
amin = min

def explain(
    operation: str,
    x: _Array | None = None,
    axis: _Axis = None,
    *,
    shape: SupportsIndex | Sequence[SupportsIndex] | None = None,
    dtype: object = None,
    device: object = None,
    keepdims: bool = False,
    out: _Array | None = None,
    invariant: bool = False,
    threads: int | None = None,
    strategy: str | None = None,
    block_threads: int | None = None,
    lanes: int | None = None,
    unroll: int | None = None,
    split: int | None = None,
    stream: object = None,
    dim: _Axis = None,
    keepdim: bool | None = None,
) -> Explanation: ...
def info() -> SystemInfo: ...

add_nvrtc_directory: Callable[[bytes], None]
tune_layout: Callable[[dict[str, object]], tuple[Any, ...]]
