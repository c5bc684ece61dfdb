"""Puts warpfold's kernels behind PyTorch's own calls, and takes them out again.

They stand in for the CPU and CUDA kernels of ATen's operators. That is below autograd, autocast,
`torch.func` and tensor subclasses, which therefore work as they always do.
"""

import collections
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._kernels import KERNELS, Kernel, aten_operator, settings
from ._rules import LOSSES, SMALL

# ATen writes these in terms of other operators, and has no derivative of their own.
_COMPOSITES = ("nanmean", "argsort.stable")

# A build for AMD's GPUs calls them CUDA too.
_DISPATCH_KEYS = ("CPU", "CUDA") if torch.version.cuda else ("CPU",)


class Tally:
    """The calls of one operator since the process began."""

    __slots__ = ("passed", "taken")

    def __init__(self) -> None:
        self.taken = 0
        self.passed = 0


TALLIES = {name: Tally() for name in KERNELS if name not in _COMPOSITES}

# The dispatcher frees a kernel as soon as it is removed, even if another thread has entered it and
# waits for the GIL. So the kernels of the latest overrides are kept.
_retired: collections.deque[list[object]] = collections.deque(maxlen=256)


def _router(
    kernel: Kernel, loses: Callable[..., bool] | None, original: Callable[..., Any], tally: Tally
) -> Callable[..., Any]:
    attempt = kernel.attempt

    def route(keys: object, x: Tensor, *arguments: Any, **keywords: Any) -> Any:
        if (
            loses is None
            or x.numel() <= SMALL
            or settings.always
            or not loses(x, *arguments, **keywords)
        ):
            result = attempt(x, arguments, keywords)
            if result is not None:
                tally.taken += 1
                return result
        tally.passed += 1
        return original(keys, x, *arguments, **keywords)

    _hide_from_dynamo(route)
    return route


def _hide_from_dynamo(function: Callable[..., Any]) -> None:
    # Dynamo would compile a kernel that the eager parts of a compiled function reach.
    # `torch.compiler.disable` prevents that too, but with a wrapper that each call pays for.
    frames: Any = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


class Override:
    """In force from its making until `remove`. There is at most one at a time."""

    def __init__(self) -> None:
        if not hasattr(torch.library, "get_kernel"):
            raise RuntimeError(
                f"enable: PyTorch {torch.__version__} cannot pass a call on to its own kernel; "
                "install 2.9 or later, or call the functions of warpfold.torch"
            )
        self._library: Any = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
        self._kernels: list[object] = []
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                for name in TALLIES:
                    for key in _DISPATCH_KEYS:
                        self._register(name, key)
        except BaseException:
            self.remove()
            raise

    def _register(self, name: str, key: str) -> None:
        operator = aten_operator(name)
        original = torch.library.get_kernel(operator, key).call_boxed
        loses = LOSSES.get(name) if key == "CPU" else None
        route = _router(KERNELS[name], loses, original, TALLIES[name])
        self._library.impl(operator, route, key, with_keyset=True, allow_override=True)
        self._kernels.append(torch.library.get_kernel(operator, key))

    def remove(self) -> None:
        _retired.append(self._kernels)
        self._library._destroy()
