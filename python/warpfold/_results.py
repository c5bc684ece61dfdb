"""The named tuples that operations with several outputs return."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

_Array = TypeVar("_Array")


class ValuesAndIndices(NamedTuple, Generic[_Array]):
    """The chosen elements, and where each one lies along the reduced axes."""

    values: _Array
    indices: _Array


class VarAndMean(NamedTuple, Generic[_Array]):
    """What `var_mean` returns."""

    var: _Array
    mean: _Array


class MinAndMax(NamedTuple, Generic[_Array]):
    """What `aminmax` returns."""

    min: _Array
    max: _Array


class Description(NamedTuple, Generic[_Array]):
    """`count` is of all elements; `min`, `max`, `mean` and `std` are of the finite ones."""

    count: _Array  # type: ignore[assignment]
    min: _Array
    max: _Array
    mean: _Array
    std: _Array
    nans: _Array
    infinities: _Array


class Logprobs(NamedTuple, Generic[_Array]):
    """Each row's log-probability of its token, its logsumexp, and its entropy in nats."""

    logprob: _Array
    logsumexp: _Array
    entropy: _Array


_TUPLES = (ValuesAndIndices, VarAndMean, MinAndMax, Description, Logprobs)


def tuple_with(fields: Sequence[str]) -> type[tuple[Any, ...]]:
    """The class whose fields are the names of an operation's outputs."""
    return next(known for known in _TUPLES if list(known._fields) == list(fields))
