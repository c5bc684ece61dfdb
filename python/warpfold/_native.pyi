from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias, TypedDict, Unpack, type_check_only

from warpfold._reports import Explanation, SystemInfo
from warpfold._results import Description, Logprobs, MinAndMax, ValuesAndIndices, VarAndMean

_Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

# Naming the array types here would make every user's type checker need all of the libraries.
_Array: TypeAlias = Any

@type_check_only
class _Common(TypedDict, total=False):
    out: _Array | None
    invariant: bool
    threads: int | None
    strategy: str | None
    block_threads: int | None
    lanes: int | None
    unroll: int | None
    split: int | None
    stream: object
    dim: _Axis

@type_check_only
class _Reducing(_Common, total=False):
    lengths: _Array | None
    keepdims: bool
    keepdim: bool | None

@type_check_only
class _Casting(_Reducing, total=False):
    dtype: object

@type_check_only
class _Variance(_Casting, total=False):
    correction: SupportsFloat
    ddof: SupportsFloat | None

@type_check_only
class _Softmax(_Common, total=False):
    safe: bool
    lengths: _Array | None
    dtype: object

@type_check_only
class _Sorting(_Common, total=False):
    descending: bool
    stable: bool

VERSION: str
OPERATIONS: tuple[str, ...]

def argmax(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def argmin(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def max(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def min(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def max_with_index(
    x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]
) -> ValuesAndIndices[_Array]: ...
def min_with_index(
    x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]
) -> ValuesAndIndices[_Array]: ...
def sum(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def mean(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def prod(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def var(x: _Array, axis: _Axis = None, **keywords: Unpack[_Variance]) -> _Array: ...
def std(x: _Array, axis: _Axis = None, **keywords: Unpack[_Variance]) -> _Array: ...
def var_mean(
    x: _Array, axis: _Axis = None, **keywords: Unpack[_Variance]
) -> VarAndMean[_Array]: ...
def aminmax(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> MinAndMax[_Array]: ...
def vector_norm(
    x: _Array, axis: _Axis = None, *, ord: SupportsFloat = 2, **keywords: Unpack[_Casting]
) -> _Array: ...
def logsumexp(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def all(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def any(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def count_nonzero(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def nansum(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def nanmean(x: _Array, axis: _Axis = None, **keywords: Unpack[_Casting]) -> _Array: ...
def nanmax(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def nanmin(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def nanargmax(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def nanargmin(x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]) -> _Array: ...
def describe(
    x: _Array, axis: _Axis = None, **keywords: Unpack[_Reducing]
) -> Description[_Array]: ...
def logprobs(
    logits: _Array, tokens: _Array, axis: _Axis = -1, **keywords: Unpack[_Reducing]
) -> Logprobs[_Array]: ...
def softmax(x: _Array, axis: _Axis = -1, **keywords: Unpack[_Softmax]) -> _Array: ...
def log_softmax(x: _Array, axis: _Axis = -1, **keywords: Unpack[_Softmax]) -> _Array: ...
def topk(
    x: _Array,
    k: SupportsIndex,
    axis: _Axis = -1,
    *,
    largest: bool = True,
    sorted: bool = True,
    lengths: _Array | None = None,
    **keywords: Unpack[_Common],
) -> ValuesAndIndices[_Array]: ...
def sort(x: _Array, axis: _Axis = -1, **keywords: Unpack[_Sorting]) -> _Array: ...
def argsort(x: _Array, axis: _Axis = -1, **keywords: Unpack[_Sorting]) -> _Array: ...
def sort_with_index(
    x: _Array, axis: _Axis = -1, **keywords: Unpack[_Sorting]
) -> ValuesAndIndices[_Array]: ...

amax = max
amin = min

def explain(
    operation: str,
    x: _Array | None = None,
    axis: _Axis = None,
    *,
    shape: SupportsIndex | Sequence[SupportsIndex] | None = None,
    device: object = None,
    ord: SupportsFloat = 2,
    tokens: _Array | None = None,
    safe: bool = False,
    k: SupportsIndex | None = None,
    largest: bool = True,
    sorted: bool = True,
    descending: bool = False,
    stable: bool = True,
    **keywords: Unpack[_Variance],
) -> Explanation: ...
def info() -> SystemInfo: ...

add_nvrtc_directory: Callable[[bytes], None]
tune_layout: Callable[[dict[str, object]], tuple[Any, ...]]
define_reduction: Callable[[str, Callable[[str, str], object]], object]
ATEN_OPERATORS: tuple[str, ...]
aten_kernel: Callable[[str, list[str], Callable[..., Any], object, bool], Callable[..., Any]]
aten_counts: Callable[[], list[tuple[str, int, int]]]
set_aten_options: Callable[[bool, bool], None]

def call_reduction(definition: object, /, *arguments: Any, **options: Any) -> list[_Array]: ...

_Exported: TypeAlias = tuple[str, tuple[int, ...], bytearray]

class Shard:
    def state_bytes(self) -> int: ...
    def reduce(self, start: int, /) -> bytes: ...
    def merge(self, gathered: bytes, /) -> bytes: ...
    def finish(self, whole: bytes, /) -> list[_Exported]: ...
    def share(self, own: bytes, whole: bytes, /) -> _Exported: ...

def open_shard(operation: str, x: _Array, axis: _Axis, **parameters: object) -> Shard: ...
