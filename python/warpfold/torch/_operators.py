"""The kernels as operators of their own, `torch.ops.warpfold`, for autograd and torch.compile.

Each has the name and the parameters of its ATen operator, with `_` for the dot, all by position.
"""

from typing import Any

import torch
from torch import Tensor

from ._gradients import DERIVATIVES, Derivative, Forward
from ._kernels import NAMES, aten_operator, make_kernel

_library: Any = torch.library.Library("warpfold", "DEF")  # type: ignore[no-untyped-call]


class Operator:
    """One of ATen's operators: its kernel, `run`, and the `overload` that dispatches to that."""

    def __init__(self, name: str) -> None:
        self.run = make_kernel(name, self._in_pytorch, overrides=False)
        self._aten = aten_operator(name)
        self._keeps_layout = "sort" in name
        schema = self._aten._schema
        self._names = [argument.name for argument in schema.arguments[1:]]
        # The name and the type of each parameter after the tensor.
        self.parameters = [(each.name, str(each.real_type)) for each in schema.arguments[1:]]

        own_name = name.replace(".", "_").lstrip("_")
        signature = str(schema)[str(schema).index("(") :].replace("*, ", "")
        _library.define(own_name + signature, tags=(torch.Tag.pt2_compliant_tag,))
        self.overload = getattr(torch.ops.warpfold, own_name).default
        for key in ("CPU", "CUDA"):
            _library.impl(own_name, self.run, key)
        torch.library.register_fake(self.overload, self._in_pytorch, lib=_library)
        if name in DERIVATIVES:
            self._register(DERIVATIVES[name])
        else:
            _library.impl(own_name, torch.library.fallthrough_kernel, "Autograd")

    def _in_pytorch(self, x: Tensor, *arguments: Any) -> Any:
        result = self._aten(x, **dict(zip(self._names, arguments, strict=False)))
        if self._keeps_layout:
            return result
        if isinstance(result, Tensor):
            return result.contiguous()
        return tuple(each.contiguous() for each in result)

    def _register(self, derivative: Derivative) -> None:
        def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            x, *arguments = inputs
            tensors = (x, output) if isinstance(output, Tensor) else (x, *output)
            ctx.save_for_backward(*(tensors[number] for number in derivative.saves))
            ctx.call = x.shape, x.dtype, dict(zip(self._names, arguments, strict=True))

        def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
            shape, dtype, arguments = ctx.call
            call = Forward(shape, dtype, arguments, ctx.saved_tensors)
            others = [None] * (len(ctx.needs_input_grad) - 1)
            return derivative.formula(call, *gradients).to(dtype), *others

        torch.library.register_autograd(self.overload, backward, setup_context=save, lib=_library)


# Only `enable` needs these; the functions reach their kernels by another overload, or not at all.
_UNUSED = ("all", "all.dim", "any", "any.dim", "_safe_softmax")

OPERATORS = {name: Operator(name) for name in NAMES if name not in _UNUSED}
