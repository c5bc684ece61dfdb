"""A reduction of the user's own."""

import collections
from collections.abc import Mapping, Sequence
from typing import Any

from warpfold import _errors, _native
from warpfold._expressions import locate
from warpfold._reducer import Reducer

_Result = str | tuple[Any, str]


class Reduction:
    """A reduction made of short C++ expressions, and compiled when it is first called.

    >>> dot = Reduction(
    ...     inputs=("x", "y"),
    ...     state={"total": ("floating", 0)},
    ...     map="x * y",
    ...     merge="a.total + b.total",
    ... )
    >>> dot([[1.0, 2.0], [3.0, 4.0]], [10.0, 1.0], axis=-1)
    array([12., 34.])

    Parameters
    ----------
    state
        Each field's name, with its type and its initial value, which must be neutral in `merge`.
        Besides element types there are "input", and "floating" for float32 or float64 as the
        input needs.
    map
        The state of one element, from the inputs and `index`: an expression for each field, or
        just the expression if there is one field. A field left out keeps its initial value.
    merge
        The state of two states `a` and `b`, in the same form. It must be associative and
        commutative. Here and in `map`, an entry that is no field names a value for later entries.
    finish
        The result, from the fields and `count`: an expression, a pair of a type and an expression,
        or a mapping from the names of several results to those. By default, every field.
    inputs
        The names of one to four inputs.
    name
        What error messages start with.
    """

    __module__ = "warpfold"

    def __init__(
        self,
        *,
        state: Mapping[str, tuple[Any, float]],
        map: str | Mapping[str, str],
        merge: str | Mapping[str, str],
        finish: _Result | Mapping[str, _Result] | None = None,
        inputs: str | Sequence[str] = ("x",),
        name: str = "reduction",
    ) -> None:
        steps = {"map": map, "merge": merge, "finish": finish}
        self.__setstate__(Reducer(name, inputs, state, steps))

    def __getstate__(self) -> Reducer:
        return self._reducer

    def __setstate__(self, reducer: Reducer) -> None:
        self._reducer = reducer
        self._definition = _native.define_reduction(reducer.name, reducer.specialise)
        make_tuple_type: Any = collections.namedtuple
        self._results = make_tuple_type("Results", list(reducer.results))

    def __repr__(self) -> str:
        reducer = self._reducer
        return f"<warpfold.Reduction {reducer.name}({', '.join(reducer.inputs)})>"

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Reduce the inputs, which broadcast against each other; the axis may follow them.

        The options are those of `warpfold.sum`. `dtype` is the type of the results that have none
        of their own. Several results come as a named tuple.
        """
        reducer = self._reducer
        count = len(reducer.inputs)
        if not count <= len(arguments) <= count + 1:
            raise _errors.TypeError(
                f"{reducer.name}: {len(arguments)} positional arguments were given; give "
                f"{', '.join(reducer.inputs)} and perhaps the axis, and the options by name"
            )
        try:
            results = _native.call_reduction(
                self._definition, arguments[:count], *arguments[count:], **options
            )
        except _errors.CompileError as error:
            message = locate(reducer.name, reducer.expressions(), str(error))
            raise _errors.CompileError(message or f"{reducer.name}: {error}") from None
        return results[0] if len(results) == 1 else self._results._make(results)
