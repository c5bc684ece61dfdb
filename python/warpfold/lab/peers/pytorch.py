"""PyTorch, eager, under warpfold.torch.enable() and through torch.compile."""

import functools
import importlib
from typing import Any

import torch

from ..device import Call
from ..operations import OPERATIONS, Array
from . import Job


def as_tensor(array: Array) -> torch.Tensor:
    """A tensor over the same memory."""
    if isinstance(array, torch.Tensor):
        return array
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def eager(job: Job) -> list[Call]:
    case, function = job.case, OPERATIONS[job.case.op].torch
    extra = tuple(map(as_tensor, job.inputs.extra))
    return [Call(lambda x: function(x, case, *extra), as_tensor)]


def enabled(job: Job) -> list[Call]:
    enable = functools.partial(importlib.import_module("warpfold.torch").enable, **job.options)
    run = eager(job)[0].run
    with enable() as scope:
        run(as_tensor(job.inputs.copies[0]))
    variant = " and ".join(kind for kind, calls in scope.counts._asdict().items() if calls)
    return [Call(run, as_tensor, variant, scope=enable)]


def compiled(job: Job) -> list[Call]:
    # All cases share one function, and a few of them would reach the limit on recompiling.
    torch.compiler.reset()
    # Processes that fill the cache together disturb each other's timing, so their choice among a
    # kernel's configurations must not be kept.
    config: Any = importlib.import_module("torch._inductor.config")
    config.autotune_local_cache = False
    return [Call(torch.compile(eager(job)[0].run, dynamic=False), as_tensor)]
