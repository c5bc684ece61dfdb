"""The derivatives of the operators, written in differentiable PyTorch operations.

Ties are as in PyTorch: an extreme without an index shares its gradient evenly among the elements
that equal it, and one with an index gives it all to that element.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Forward:
    """A call as its derivative sees it. `arguments` are by ATen's names."""

    shape: torch.Size
    dtype: torch.dtype
    arguments: dict[str, Any]
    saved: tuple[Tensor, ...]

    @property
    def dims(self) -> list[int]:
        """The reduced axes, in ascending order."""
        dim, rank = self.arguments.get("dim"), len(self.shape)
        dims = [dim] if isinstance(dim, int) else dim
        return sorted(each % rank for each in dims) if dims and rank else list(range(rank))

    @property
    def count(self) -> int:
        """The elements behind each output."""
        return math.prod(self.shape[dim] for dim in self.dims)

    def restore(self, result: Tensor) -> Tensor:
        """`result` with the reduced axes as extents of one."""
        if not self.arguments.get("keepdim"):
            for dim in self.dims:
                result = result.unsqueeze(dim)
        return result

    def share(self, gradient: Tensor, among: Tensor) -> Tensor:
        """Each output's gradient, split evenly among its elements that are marked."""
        return self.restore(gradient) / among.sum(self.dims, keepdim=True) * among


def _sum(call: Forward, gradient: Tensor) -> Tensor:
    return call.restore(gradient).to(call.dtype).expand(call.shape)


def _mean(call: Forward, gradient: Tensor) -> Tensor:
    return _sum(call, gradient / call.count)


def _nansum(call: Forward, gradient: Tensor) -> Tensor:
    return call.restore(gradient) * ~call.saved[0].isnan()


def _nanmean(call: Forward, gradient: Tensor) -> Tensor:
    return call.share(gradient, ~call.saved[0].isnan())


def _prod(call: Forward, gradient: Tensor) -> Tensor:
    # The product of the others, without a division, so that zeros need no case of their own.
    x = call.saved[0].to(gradient.dtype)
    if x.numel() <= 1:
        return _sum(call, gradient)
    whole = "dim" not in call.arguments
    rows, dim = (x.flatten(), 0) if whole else (x, call.dims[0])

    def before(values: Tensor) -> Tensor:
        first = torch.ones_like(values.narrow(dim, 0, 1))
        return torch.cat([first, values.narrow(dim, 0, values.size(dim) - 1)], dim).cumprod(dim)

    others = before(rows) * before(rows.flip(dim)).flip(dim)
    return call.restore(gradient) * others.reshape(call.shape)


def _equals(x: Tensor, extreme: Tensor) -> Tensor:
    return (x == extreme) | x.isnan()


def _whole_extreme(call: Forward, gradient: Tensor) -> Tensor:
    return call.share(gradient, _equals(*call.saved))


def _extremes(call: Forward, *gradients: Tensor) -> Tensor:
    x, *results = call.saved
    first, *others = (
        call.share(gradient, x == call.restore(result))
        for gradient, result in zip(gradients, results, strict=True)
    )
    return sum(others, first)


def _selected(call: Forward, gradient: Tensor, _: Tensor) -> Tensor:
    zeros = gradient.new_zeros(call.shape)
    return zeros.scatter(call.arguments["dim"], call.saved[0], gradient)


def _extreme_with_index(call: Forward, gradient: Tensor, _: Tensor) -> Tensor:
    zeros = gradient.new_zeros(call.shape)
    return zeros.scatter(call.arguments["dim"], call.restore(call.saved[0]), call.restore(gradient))


def _var(call: Forward, gradient: Tensor) -> Tensor:
    x, correction = call.saved[0], call.arguments["correction"]
    freedom: Any = torch.sym_max(call.count - (1 if correction is None else correction), 0)
    return (call.restore(gradient) * (x - x.mean(call.dims, keepdim=True))).div(freedom / 2)


def _std(call: Forward, gradient: Tensor) -> Tensor:
    result = call.saved[1]
    return _var(call, (gradient / (2 * result)).masked_fill(result == 0, 0))


def _var_mean(call: Forward, of_var: Tensor, of_mean: Tensor) -> Tensor:
    return _var(call, of_var) + _mean(call, of_mean)


def _vector_norm(call: Forward, gradient: Tensor) -> Tensor:
    order = call.arguments["ord"]
    x, norm = call.saved[0].to(gradient.dtype), call.restore(call.saved[1])
    if order == 0:
        return torch.zeros_like(x)
    if order == 1:
        return call.restore(gradient) * x.sgn()
    if order == 2:
        return call.restore(gradient) * (x / norm).masked_fill(norm == 0, 0)
    if math.isinf(order):
        return call.share(gradient, _equals(x.abs(), norm)) * x.sgn()
    flat = (x == 0) | (norm == 0)
    ratio = x.abs().masked_fill(flat, 1) / norm.masked_fill(norm == 0, 1)
    return call.restore(gradient) * (x.sgn() * ratio.pow(order - 1)).masked_fill(flat, 0)


def _logsumexp(call: Forward, gradient: Tensor) -> Tensor:
    x, result = call.saved
    return call.restore(gradient) * (x - call.restore(result)).exp()


def _softmax(call: Forward, gradient: Tensor) -> Tensor:
    return torch._softmax_backward_data(gradient, call.saved[0], call.arguments["dim"], call.dtype)


def _log_softmax(call: Forward, gradient: Tensor) -> Tensor:
    dim = call.arguments["dim"]
    return torch._log_softmax_backward_data(gradient, call.saved[0], dim, call.dtype)


@dataclass(frozen=True)
class Derivative:
    """`formula` takes the call and a gradient for each output.

    `saves` picks `Forward.saved` from the input, at 0, and the outputs that follow it.
    """

    formula: Callable[..., Tensor]
    saves: tuple[int, ...] = ()


DERIVATIVES = {
    "max": Derivative(_whole_extreme, (0, 1)),
    "min": Derivative(_whole_extreme, (0, 1)),
    "max.dim": Derivative(_extreme_with_index, (2,)),
    "min.dim": Derivative(_extreme_with_index, (2,)),
    "amax": Derivative(_extremes, (0, 1)),
    "amin": Derivative(_extremes, (0, 1)),
    "aminmax": Derivative(_extremes, (0, 1, 2)),
    "sum.dim_IntList": Derivative(_sum),
    "nansum": Derivative(_nansum, (0,)),
    "prod": Derivative(_prod, (0,)),
    "prod.dim_int": Derivative(_prod, (0,)),
    "mean.dim": Derivative(_mean),
    "nanmean": Derivative(_nanmean, (0,)),
    "var.correction": Derivative(_var, (0,)),
    "std.correction": Derivative(_std, (0, 1)),
    "var_mean.correction": Derivative(_var_mean, (0,)),
    "linalg_vector_norm": Derivative(_vector_norm, (0, 1)),
    "logsumexp": Derivative(_logsumexp, (0, 1)),
    "_softmax": Derivative(_softmax, (1,)),
    "_log_softmax": Derivative(_log_softmax, (1,)),
    "topk": Derivative(_selected, (2,)),
    "sort.stable": Derivative(_selected, (2,)),
}
