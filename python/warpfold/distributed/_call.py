"""One sharded call: check, agree, reduce, exchange, merge and finish."""

import hashlib
import operator
from collections.abc import Mapping
from typing import Any

import torch

from warpfold import _errors, _native
from warpfold.distributed._exchange import Exchange

_SOFTMAXES = ("softmax", "log_softmax")


def _name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _to_tensor(exported: tuple[str, tuple[int, ...], bytearray]) -> torch.Tensor:
    name, shape, data = exported
    dtype = getattr(torch, name)
    if not data:
        return torch.empty(shape, dtype=dtype, device="cpu")
    return torch.frombuffer(data, dtype=dtype).view(shape)


def _in_words(value: Any) -> str:
    """The same for values that mean the same, such as 2 and 2.0."""
    if isinstance(value, torch.dtype):
        return _name(value)
    if isinstance(value, torch.Tensor) and value.ndim > 0:
        numbers = value.to("cpu", torch.int64).numpy().tobytes()
        return "#" + hashlib.blake2b(numbers, digest_size=6).hexdigest()
    return str(value) if isinstance(value, bool) else repr(float(value)).removesuffix(".0")


class _Call:
    """This rank's arguments, checked."""

    def __init__(
        self,
        operation: str,
        x: torch.Tensor,
        axis: int,
        parameters: Mapping[str, Any],
        keywords: dict[str, Any],
    ) -> None:
        self.operation = operation
        self.parameters = {name: value for name, value in parameters.items() if value is not None}
        axis = keywords.pop("dim", axis)
        self.keepdims = False
        if operation not in (*_SOFTMAXES, "topk"):
            self.keepdims = bool(keywords.pop("keepdim", keywords.pop("keepdims", False)))
        if keywords:
            raise _errors.TypeError(f"{operation}: unexpected keyword argument '{min(keywords)}'")
        self._require("the shard", x, torch.Tensor)
        if "tokens" in parameters:
            self._require("tokens", parameters["tokens"], torch.Tensor)
        if "k" in parameters:
            self.parameters["k"] = operator.index(parameters["k"])
        if "dtype" in self.parameters:
            self._require("dtype", parameters["dtype"], torch.dtype)
        if axis is None or isinstance(axis, tuple):
            raise _errors.TypeError(
                f"{operation}: the axis is {axis}; name the one sharded axis, and flatten into it "
                "any others that are to be reduced"
            )
        self.x = x
        self.shard = _native.open_shard(operation, x, axis, **self.parameters)
        self.axis = operator.index(axis) % x.ndim
        self.length = x.shape[self.axis]

    def _require(self, role: str, value: object, kind: type) -> None:
        if not isinstance(value, kind):
            raise _errors.TypeError(
                f"{self.operation}: {role} must be a torch.{kind.__name__}, "
                f"not a {type(value).__name__}"
            )

    def __str__(self) -> str:
        shape = ", ".join("*" if i == self.axis else str(n) for i, n in enumerate(self.x.shape))
        given = "".join(f", {name}={_in_words(value)}" for name, value in self.parameters.items())
        return f"{self.operation}({_name(self.x.dtype)}[{shape}]{given})"

    def finish(self, whole: bytes) -> list[torch.Tensor]:
        outputs = [_to_tensor(output).to(self.x.device) for output in self.shard.finish(whole)]
        return [output.unsqueeze(self.axis) for output in outputs] if self.keepdims else outputs

    def normalize(self, own: bytes, whole: bytes) -> torch.Tensor:
        x = self.x
        result = self.parameters.get("dtype", x.dtype if x.is_floating_point() else torch.float64)
        wide = torch.promote_types(result, torch.float32)
        share = _to_tensor(self.shard.share(own, whole)).to(x.device, wide).unsqueeze(self.axis)
        if result != wide:
            x = x.to(result)
        local: torch.Tensor = getattr(_native, self.operation)(x, self.axis, safe=True, dtype=wide)
        return (local.mul_(share) if self.operation == "softmax" else local.add_(share)).to(result)


def run(
    operation: str, x: torch.Tensor, axis: int, keywords: Mapping[str, Any], **parameters: Any
) -> list[torch.Tensor]:
    """The outputs of `operation`, whose own `parameters` are as `_native.open_shard` takes them."""
    keywords = dict(keywords)
    exchange = Exchange(operation, keywords.pop("group", None), x)
    check = keywords.pop("check", True)
    try:
        call = _Call(operation, x, axis, parameters, keywords)
        words = str(call) if check else ""
    except Exception as error:
        if check:
            exchange.refuse(error)
        raise

    start = 0
    if check or operation == "logprobs":
        lengths = exchange.agree(words, call.length) if check else exchange.lengths(call.length)
        start = sum(lengths[: exchange.rank])
        # Found now, a wild k costs no room for states.
        if (k := parameters.get("k", 0)) > sum(lengths):
            raise _errors.ValueError(
                f"topk: k is {k}, but the shards have {sum(lengths)} elements in a row; "
                f"use 0 to {sum(lengths)}"
            )
    try:
        own = call.shard.reduce(start)
    except Exception:
        exchange.give_up(call.shard.state_bytes())
        raise
    whole = call.shard.merge(exchange.states(own))
    return [call.normalize(own, whole)] if operation in _SOFTMAXES else call.finish(whole)
