"""What every function of warpfold.torch does: check its arguments, pick a route, serve `out=`."""

import functools
import operator
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

from warpfold import _errors, _torch

from ._kernels import DTYPES, short_name
from ._operators import OPERATORS

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_PLAIN = (Tensor, torch.nn.Parameter)
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}
_REMEDY = "PyTorch's own function takes it, also under warpfold.torch.enable()"


def _integer(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return value if isinstance(value, (int, torch.SymInt)) else operator.index(value)  # type: ignore[return-value]


def _integers(value: Any) -> list[int]:
    if isinstance(value, (tuple, list)):
        return [_integer(each) for each in value]
    return [_integer(value)]


def _number(value: Any) -> Any:
    if isinstance(value, (int, float, complex, torch.SymInt, torch.SymFloat)):
        return value
    if getattr(value, "ndim", None) == 0:  # A scalar of NumPy or PyTorch.
        return value.item()
    raise TypeError


def _refuse(value: Any) -> None:
    raise TypeError


# By the type in an operator's schema: what needs no conversion, the conversion, and its words.
_CONVERSIONS: dict[str, tuple[tuple[type, ...], Callable[[Any], Any], str]] = {
    "int": ((int,), _integer, "an int"),
    "List[int]": ((), _integers, "an int or a tuple of ints"),
    "number": ((int, float), _number, "a number"),
    "bool": ((bool,), _refuse, "a bool"),
    "ScalarType": ((torch.dtype,), _refuse, "a torch.dtype"),
}


def _parameter(name: str, kind: str) -> tuple[tuple[type, ...], Callable[[Any], Any], str]:
    optional = kind.startswith("Optional[")
    kind = kind.removeprefix("Optional[")[:-1] if optional else kind
    ready, convert, words = _CONVERSIONS[kind.replace("SymInt", "int")]
    return (*ready, type(None)) if optional else ready, convert, f"{name} must be {words}"


_PARAMETERS = {
    name: [_parameter(*each) for each in known.parameters] for name, known in OPERATORS.items()
}


def _convert(name: str, arguments: tuple[Any, ...]) -> list[Any]:
    converted = list(arguments)
    for number, (ready, convert, rule) in enumerate(_PARAMETERS[name]):
        value = arguments[number]
        if type(value) not in ready:
            try:
                converted[number] = convert(value)
            except TypeError:
                raise _errors.TypeError(f"{short_name(name)}: {rule}, not {value!r}") from None
    return converted


def _is_traced() -> bool:
    return (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._get_tracing_state() is not None
    )


def _check(function: str, x: object) -> None:
    if not isinstance(x, Tensor):
        raise _errors.TypeError(
            f"{function}: the input must be a Tensor, not {type(x).__name__}; "
            f"warpfold.{function} takes other arrays"
        )
    if x.dtype not in DTYPES:
        raise _errors.TypeError(f"{function}: a tensor of {x.dtype} is not supported; {_REMEDY}")
    is_usual = (x.is_cpu or x.is_cuda) and x.layout == torch.strided and not x.is_nested
    if not is_usual or (type(x) not in _PLAIN and not _is_traced()):
        _torch.require_memory(function, x)
    if not is_usual:
        raise _errors.TypeError(f"{function}: a tensor on {x.device} is not supported; {_REMEDY}")
    if torch._C._are_functorch_transforms_active() or (
        forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None  # type: ignore[no-untyped-call]
    ):
        raise _errors.TypeError(
            f"{function}: a tensor under torch.func or forward-mode AD is not supported; {_REMEDY}"
        )


def _call(name: str, x: Tensor, *arguments: Any) -> Any:
    """Runs an operator, with all of its arguments, by the dispatcher only where that is needed."""
    known, converted = OPERATORS[name], _convert(name, arguments)
    if _is_traced() or type(x) not in _PLAIN or (x.requires_grad and torch.is_grad_enabled()):
        return known.overload(x, *converted)
    return known.run(x, *converted)


# For an operator with one output, and for one with two.
call: Callable[..., Tensor] = _call
call_pair: Callable[..., tuple[Tensor, Tensor]] = _call


def _fits(out: object, result: Tensor) -> bool:
    return (
        isinstance(out, Tensor)
        and (out.dtype, out.device, out.layout) == (result.dtype, result.device, result.layout)
        and (out.shape == result.shape or out.numel() == 0)
        and not (out.requires_grad and torch.is_grad_enabled())
    )


def _deliver(result: Any, out: Any) -> Any:
    """`out`, holding the result; None unless it has the result's type and its shape or none."""
    several = not isinstance(result, Tensor)
    results, outs = (result, out) if several else ((result,), (out,))
    if not isinstance(outs, (tuple, list)) or len(outs) != len(results):
        return None
    pairs = list(zip(outs, results, strict=True))
    if not all(_fits(*pair) for pair in pairs):
        return None
    if several and not torch.compiler.is_compiling() and torch._C._is_alias_of(*outs):  # type: ignore[attr-defined]
        return None
    for target, source in pairs:
        (target if target.shape == source.shape else target.resize_(source.shape)).copy_(source)
    return type(result)(tuple(outs)) if several else out


def like(
    original: Callable[..., Any],
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Makes a function stand in for `original`. The function itself may ignore its `out`."""

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        name, first = function.__name__, function.__code__.co_varnames[0]

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for alias, keyword in _NUMPY_NAMES.items():
                if alias in keywords and keyword not in keywords:
                    keywords[keyword] = keywords.pop(alias)
            x: Any = arguments[0] if arguments else keywords.get(first)
            _check(name, x)
            out = keywords.get("out")
            if out is None:
                return function(*arguments, **keywords)
            delivered = None
            if not (x.requires_grad and torch.is_grad_enabled()):
                delivered = _deliver(function(*arguments, **keywords), out)
            # For any other `out` PyTorch casts, warns or raises, by rules that vary by function.
            return original(*arguments, **keywords) if delivered is None else delivered

        return checked

    return decorate
