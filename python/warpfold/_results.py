"""The named tuples that operations with several outputs return."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

_Array = TypeVar("_Array")


class ValuesAndIndices(NamedTuple, Generic[_Array]):
    """The chosen elements, and where each one lies along the reduced axes."""

    values: _Array
    indices: _Array


_TUPLES = (ValuesAndIndices,)


def tuple_with(fields: Sequence[str]) -> type[tuple[Any, ...]]:
    """The class whose fields are the names of an operation's outputs."""
    return next(known for known in _TUPLES if list(known._fields) == list(fields))
