"""Textbook forms in Triton: an iterative and a two-pass sum, and a two-phase argmax."""

from typing import Any

import torch
import triton
import triton.language as tl

import warpfold

from ..device import Call
from ..errors import UnavailableError
from . import Job

_DEFAULT_BLOCK = 1024
_MOST_PARTIALS = 1024
_SEARCH_BLOCK = 4096
# The kernels count in 32 bits, with room for the last stride.
_MOST_ELEMENTS = 2**30


@triton.jit  # type: ignore[untyped-decorator]
def partial_sums(values, partials, count, block: tl.constexpr):  # type: ignore[no-untyped-def]
    """Each program adds up its share of the blocks."""
    total = tl.zeros([block], tl.float32)
    for start in range(tl.program_id(0) * block, count, tl.num_programs(0) * block):
        at = tl.multiple_of(start, block) + tl.arange(0, block)
        total += tl.load(values + at, at < count, other=0.0).to(tl.float32)
    tl.store(partials + tl.program_id(0), tl.sum(total))


@triton.jit  # type: ignore[untyped-decorator]
def find_first(values, maxima, indices, columns, block: tl.constexpr):  # type: ignore[no-untyped-def]
    """Lowers a row's index to the first place in one block that holds the row's maximum."""
    row = tl.program_id(0)
    at = tl.program_id(1) * block + tl.arange(0, block)
    found = tl.load(values + row * columns + at, at < columns) == tl.load(maxima + row)
    first = tl.min(tl.where(found & (at < columns), at, columns))
    if first < columns:
        tl.atomic_min(indices + row, first, sem="relaxed")


def _sum_block(job: Job) -> int:
    case = job.case
    floats = case.dtype in ("float16", "bfloat16", "float32")
    if case.op != "sum" or case.kept_shape or not floats or case.elements > _MOST_ELEMENTS:
        raise UnavailableError("only sums a whole array of up to 2^30 16- or 32-bit floats")
    block: int = job.options.get("block", _DEFAULT_BLOCK)
    if block < 2 or block & (block - 1):
        raise UnavailableError("the block must be a power of two, at least 2")
    return block


def _sum_pass(values: torch.Tensor, programs: int, block: int) -> torch.Tensor:
    partials = values.new_empty(programs if programs > 1 else (), dtype=torch.float32)
    partial_sums[(programs,)](values, partials, values.numel(), block)
    return partials


def iterative(job: Job) -> list[Call]:
    """One partial sum for each block, again and again until one is left."""
    block = _sum_block(job)

    def run(values: torch.Tensor) -> torch.Tensor:
        while values.ndim:
            values = _sum_pass(values, -(-values.numel() // block), block)
        return values

    return [Call(run)]


def two_pass(job: Job) -> list[Call]:
    """A bounded number of partial sums, then one program that adds them."""
    block = _sum_block(job)
    programs = min(_MOST_PARTIALS, -(-job.case.elements // block))
    return [Call(lambda values: _sum_pass(_sum_pass(values, programs, block), 1, block))]


def two_phase(job: Job) -> list[Call]:
    """warpfold's maximum, then a second read for its index."""
    case = job.case
    columns, shape, axis = case.length, case.kept_shape, case.axis
    block = min(_SEARCH_BLOCK, triton.next_power_of_2(columns))
    grid = case.rows, -(-columns // block)
    fits = case.elements <= _MOST_ELEMENTS and grid[1] < 2**16
    if case.op != "argmax" or not case.rows_are_contiguous or not fits:
        raise UnavailableError("only finds the argmax of contiguous rows, in up to 2^30 elements")

    def run(values: Any) -> torch.Tensor:
        indices = torch.full(shape, columns, dtype=torch.int32, device="cuda")
        find_first[grid](values, warpfold.max(values, axis=axis), indices, columns, block)
        return indices

    return [Call(run)]
