"""Checks the attention kernels against PyTorch, then times them against its FlashAttention.

The exit status is 1 if a result is wrong. A missed speed target is only reported.
"""

import argparse
import ctypes
import itertools
import statistics
import sys
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_char_p, c_float, c_int, c_longlong, c_void_p
from functools import partial
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

# Batch, heads, queries, keys.
SHAPES = [
    *((1, 2, length, length) for length in (1, 7, 63, 64, 65, 127, 128, 129, 255, 256, 257)),
    (3, 7, 300, 300),
    (2, 3, 1, 1000),
    (2, 3, 700, 90),
    (1, 9, 130, 515),
    (1, 2, 2049, 2049),
]
TIMED_BATCH = 4
TIMED_WIDTH = 2048  # Heads times head size.
ROUNDS = 21
CALLS = 4
FLASH = "PyTorch flash"
# The least speed that the kernel should have, relative to each of these.
TARGETS = {FLASH: 0.7, "hand-written": 0.98, "shared partials": 1.0, "shared scores": 1.0}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("batch_stride", c_longlong),
        ("head_stride", c_longlong),
        ("row_stride", c_int),
    )


class Arguments(ctypes.Structure):
    _fields_ = (
        *((name, Tensor) for name in ("queries", "keys", "values", "output")),
        *((name, c_int) for name in ("batch", "heads", "query_length", "key_length")),
        ("scale", c_float),
        ("causal", c_int),
    )


class Variant(ctypes.Structure):
    _fields_ = (
        ("dtype", c_char_p),
        ("reduction", c_char_p),
        *((name, c_int) for name in ("head_size", "warps", "warp_rows", "keys", "blocks")),
        ("launch", ctypes.CFUNCTYPE(c_char_p, POINTER(Arguments), c_void_p)),
    )

    @property
    def tiling(self) -> str:
        return f"{self.warps}x{self.warp_rows}x{self.keys}"

    def attend(
        self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, out: torch.Tensor, causal: bool
    ) -> None:
        tensors = (Tensor(x.data_ptr(), *x.stride()[:3]) for x in (q, k, v, out))
        arguments = Arguments(*tensors, *q.shape[:3], k.shape[2], self.head_size**-0.5, causal)
        if fault := self.launch(arguments, torch.cuda.current_stream().cuda_stream):
            raise RuntimeError(fault.decode())


def load_variants(path: Path) -> dict[tuple[str, int], list[Variant]]:
    """By type and head size, with the kernel to use first."""
    find = ctypes.CDLL(str(path.resolve())).attention_variant
    find.restype = POINTER(Variant)
    groups: dict[tuple[str, int], list[Variant]] = {}
    for pointer in itertools.takewhile(bool, map(find, itertools.count())):
        variant = pointer.contents
        groups.setdefault((variant.dtype.decode(), variant.head_size), []).append(variant)
    return groups


def sample(dtype: str, *shape: int, transposed: bool = False) -> torch.Tensor:
    tensor = torch.randn(shape, device="cuda", dtype=getattr(torch, dtype))
    return tensor.transpose(1, 2).contiguous().transpose(1, 2) if transposed else tensor


def reference(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    """The result in float64, and the error that rounding the weights and the result allows."""
    with sdpa_kernel(SDPBackend.MATH):
        attend = partial(scaled_dot_product_attention, q.double(), k.double(), is_causal=causal)
        rounding = torch.finfo(q.dtype).eps + 2e-4
        return attend(v.double()), attend(v.double().abs()) * rounding + 1e-5


def check(dtype: str, size: int, variants: list[Variant]) -> bool:
    worst = 0.0
    cases = list(itertools.product(SHAPES, (False, True), (1, 6)))
    for (batch, heads, queries, keys), causal, spread in cases:
        q, k, v = (
            sample(dtype, batch, heads, rows, size, transposed=spread > 1)
            for rows in (queries, keys, keys)
        )
        q *= spread
        expected, allowed = reference(q, k, v, causal)
        for variant in variants:
            out = torch.full_like(q, torch.nan)
            variant.attend(q, k, v, out, causal)
            error = ((out - expected).abs() / allowed).nan_to_num(torch.inf).max().item()
            if error > max(worst, 1):
                print(
                    f"WRONG: {variant.reduction.decode()} {variant.tiling}, queries "
                    f"{tuple(q.shape)}, {keys} keys, causal {causal}, spread {spread}"
                )
            worst = max(worst, error)
    print(
        f"{dtype} head {size}: {len(variants)} kernels on {len(cases)} cases, "
        f"worst error {worst:.2f} of that allowed"
    )
    return worst <= 1


def milliseconds(calls: list[Callable[[], object]]) -> list[float]:
    """Medians. The calls take turns in a rotating order, so the card's clock treats all alike."""

    def turns() -> Iterator[tuple[int, torch.cuda.Event, torch.cuda.Event]]:
        for first, step in itertools.product(range(ROUNDS), range(len(calls))):
            number = (first + step) % len(calls)
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call, unused-ignore]
            calls[number]()
            start.record()
            for _ in range(CALLS):
                calls[number]()
            end.record()
            yield number, start, end

    events = list(turns())
    torch.cuda.synchronize()
    return [
        statistics.median(start.elapsed_time(end) for n, start, end in events if n == number)
        / CALLS
        for number in range(len(calls))
    ]


def benchmark(dtype: str, size: int, variants: list[Variant], length: int, causal: bool) -> None:
    q, k, v, out = (sample(dtype, TIMED_BATCH, TIMED_WIDTH // size, length, size) for _ in range(4))
    calls: list[Callable[[], object]] = [partial(x.attend, q, k, v, out, causal) for x in variants]
    calls.append(partial(scaled_dot_product_attention, q, k, v, is_causal=causal))
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        times = milliseconds(calls)
        variants[0].attend(q, k, v, out, causal)
        expected = scaled_dot_product_attention(q, k, v, is_causal=causal)
    step = 4 * torch.finfo(q.dtype).eps
    torch.testing.assert_close(out, expected, rtol=step, atol=step)

    operations = 4 * TIMED_BATCH * TIMED_WIDTH * length**2 / (2 if causal else 1)
    names = [*((x.reduction.decode(), x.tiling) for x in variants), (FLASH, "")]
    print(f"{dtype}, head {size}, {'causal' if causal else 'full'}")
    for (name, tiling), time in zip(names, times, strict=True):
        ratio = time / times[0]
        line = f"  {name:16}{tiling:10}{time:7.3f}{operations / time / 1e9:9.0f}{ratio:8.3f}"
        if name in TARGETS:
            line += f"  {TARGETS[name]:.2f} {'met' if ratio >= TARGETS[name] else 'MISSED'}"
        print(line, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, nargs="?", default=Path("build/libattention.so"))
    parser.add_argument("--length", type=int, default=4096, help="of the timed sequences")
    arguments = parser.parse_args()
    if not arguments.library.exists():
        parser.error(f"{arguments.library} is missing; build the CMake target 'attention'")
    groups = load_variants(arguments.library)
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")

    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    verdicts = [check(*key, variants) for key, variants in groups.items()]
    print(f"\nBatch {TIMED_BATCH}, length {arguments.length}, heads x head size = {TIMED_WIDTH}.")
    print("A tiling is warps x their rows x keys. A ratio above 1 means the first line is faster.")
    print(f"  {'reduction':16}{'tiling':10}{'ms':>7}{'TFLOP/s':>9}{'ratio':>8}  target")
    for (key, variants), causal in itertools.product(groups.items(), (False, True)):
        benchmark(*key, variants, arguments.length, causal)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
