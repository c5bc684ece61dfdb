"""Puts warpfold's kernels behind PyTorch's own calls, and takes them out again.

They stand in for the CPU and CUDA kernels of ATen's operators. That is below autograd, autocast,
`torch.func` and tensor subclasses, which therefore work as they always do.
"""

import collections
import functools
import itertools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from warpfold import _torch

from ._kernels import NAMES, aten_operator, make_kernel

# ATen writes these in terms of other operators, and has no derivative of their own.
_COMPOSITES = ("nanmean", "argsort.stable")

# A build for AMD's GPUs calls them CUDA too.
_DISPATCH_KEYS = ("CPU", "CUDA") if torch.version.cuda else ("CPU",)

# The dispatcher frees a kernel as soon as it is removed, even if another thread has entered it and
# waits for the GIL. So the kernels of the latest overrides are kept.
_retired: collections.deque[list[object]] = collections.deque(maxlen=256)


def _hide_from_dynamo(function: Callable[..., Any]) -> None:
    # Dynamo would compile the helpers of a kernel that a compiled function reaches eagerly.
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
        for helper in (_torch.require_memory, _torch.export, _torch.current_stream):
            _hide_from_dynamo(helper)
        self._library: Any = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
        self._kernels: list[object] = []
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                for name, key in itertools.product(NAMES, _DISPATCH_KEYS):
                    if name not in _COMPOSITES:
                        self._register(name, key)
        except BaseException:
            self.remove()
            raise

    def _register(self, name: str, key: str) -> None:
        operator = aten_operator(name)
        # No key lies below this one, so the set need not be converted for each call.
        keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key))
        original = functools.partial(torch.library.get_kernel(operator, key).call_boxed, keys)
        kernel = make_kernel(name, original, overrides=True)
        self._library.impl(operator, kernel, key, allow_override=True)
        self._kernels.append(torch.library.get_kernel(operator, key))

    def remove(self) -> None:
        _retired.append(self._kernels)
        self._library._destroy()
