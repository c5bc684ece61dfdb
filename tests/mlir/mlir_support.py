"""Running the tools, and kernels that carry their inputs and their right results."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from lane_simulator import parse_functions, simulate
from mlir_types import parse_type, shaped

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPFOLD_BUILD") or ROOT / "build")
OPT = BUILD / "warpfold-opt"
STOCK_OPT = BUILD / "tests" / "mlir-opt"
PLUGIN = BUILD / "warpfold-mlir-plugin.so"
GENERIC = [
    "--mlir-print-op-generic",
    "--mlir-print-local-scope",
    "--mlir-print-elementsattrs-with-hex-if-larger=-1",
]
# What an output holds before the kernel runs.
UNWRITTEN = 85

needs_mlir = pytest.mark.skipif(
    not OPT.exists() and not os.environ.get("WARPFOLD_REQUIRE_MLIR"),
    reason="warpfold-opt is not built, for want of MLIR 22",
)


def run(*command, text="", status=0):
    done = subprocess.run(
        list(map(str, command)), input=text, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stderr[:4000]
    return done


def distribute(width=32):
    return f"--warpfold-distribute-reductions=width={width}"


def lower(width=32):
    return f"--warpfold-lower-subgroup-reduce=width={width}"


def failure(text, *flags):
    """The first line of the diagnostic of a run that must fail and print no IR."""
    done = run(OPT, *flags, text=text, status=1)
    assert not done.stdout
    return done.stderr.splitlines()[0]


class Kernel:
    """A gpu.func under construction. Its arguments are memrefs."""

    def __init__(self, name, threads, block=None, declares_block=True):
        self.name = name
        self.block = block or (threads, 1, 1)
        self.declares_block = declares_block
        self.buffers = []  # Each is its element type, its contents, and its right ones or None.
        self.lines = []
        self.indices = set()

    def argument(self, element, before, after):
        self.buffers.append((element, before, after))
        return f"%arg{len(self.buffers) - 1}", shaped("memref", before.shape, element)

    def input(self, element, values):
        return self.argument(element, parse_type(element).array(values), None)

    def output(self, element, expected):
        array = parse_type(element).array
        return self.argument(
            element, array(np.full(np.shape(expected), UNWRITTEN)), array(expected)
        )

    def add(self, line):
        self.lines.append(line)

    def define(self, op):
        name = f"%v{len(self.lines)}"
        self.add(f"{name} = {op}")
        return name

    def at(self, *indices):
        self.indices |= {index for index in indices if not isinstance(index, str)}
        return f"[{', '.join(i if isinstance(i, str) else f'%c{i}' for i in indices)}]"

    def thread(self):
        number = self.define("gpu.thread_id z")
        for axis, size in ("y", self.block[1]), ("x", self.block[0]):
            number = self.define(f"arith.muli {number}, {self.at(size)[1:-1]} : index")
            own = self.define(f"gpu.thread_id {axis}")
            number = self.define(f"arith.addi {number}, {own} : index")
        return number

    def load_own(self, element, values):
        """Each thread's row of `values`: a scalar or a vector."""
        (name, type), thread = self.input(element, values), self.thread()
        shape = np.shape(values)[1:]
        parts = [
            self.define(f"memref.load {name}{self.at(thread, *place)} : {type}")
            for place in np.ndindex(shape)
        ]
        if not shape:
            return parts[0]
        return self.define(f"vector.from_elements {', '.join(parts)} : {held(shape, element)}")

    def expect_own(self, element, values, expected):
        """Thread t's `values[i]` must be `expected[i][t]`."""
        (name, type), thread = self.output(element, expected), self.thread()
        shape = np.shape(expected)[2:]
        for row, value in enumerate(values):
            for place in np.ndindex(shape):
                extract = (
                    f"vector.extract {value}{list(place)} : {element} from {held(shape, element)}"
                )
                part = self.define(extract) if shape else value
                self.add(f"memref.store {part}, {name}{self.at(row, thread, *place)} : {type}")

    def read(self, element, values):
        name, type = self.input(element, values)
        shape = np.shape(values)
        padding = self.define(f"arith.constant {zero(element)} : {element}")
        return self.define(
            f"vector.transfer_read {name}{self.at(*[0] * len(shape))}, {padding} "
            f"{in_bounds(shape)} : {type}, {held(shape, element)}"
        )

    def expect(self, element, tile, expected):
        name, type = self.output(element, expected)
        shape = np.shape(expected)
        self.add(
            f"vector.transfer_write {tile}, {name}{self.at(*[0] * len(shape))} "
            f"{in_bounds(shape)} : {held(shape, element)}, {type}"
        )

    def text(self):
        arguments = ", ".join(
            f"%arg{i}: {shaped('memref', before.shape, element)}"
            for i, (element, before, _) in enumerate(self.buffers)
        )
        block = f"attributes {{known_block_size = array<i32: {', '.join(map(str, self.block))}>}}"
        constants = [f"%c{i} = arith.constant {i} : index" for i in sorted(self.indices)]
        head = f"gpu.func @{self.name}({arguments}) kernel {block * self.declares_block} {{"
        return "\n".join([head, *constants, *self.lines, "gpu.return", "}"])


def held(shape, element):
    return shaped("vector", shape, element) if len(shape) else element


def zero(element):
    return "0.0" if parse_type(element).is_float else "0"


def in_bounds(shape):
    return f"{{in_bounds = [{', '.join(['true'] * len(shape))}]}}"


def module(kernels, prelude=""):
    functions = "\n".join([prelude, *(kernel.text() for kernel in kernels)])
    return f"module attributes {{gpu.container_module}} {{ gpu.module @cases {{\n{functions}\n}} }}"


def bits_of(element, values):
    """For comparing: the bits, but with every NaN alike."""
    type = parse_type(element)
    if not type.is_float:
        return values
    return np.where(np.isnan(values), -1, type.to_bits(values))


def check(kernels, width, flags=None, tool=OPT, text=None):
    """Compiles, runs and judges the kernels. Returns how often each ran each op."""
    flags = flags or [distribute(width), lower(width)]
    compiled = parse_functions(run(tool, *flags, *GENERIC, text=text or module(kernels)).stdout)
    counts = []
    for kernel in kernels:
        arrays = [before.copy() for _, before, _ in kernel.buffers]
        try:
            counts.append(simulate(compiled, kernel.name, arrays, kernel.block, width))
            for (element, before, after), array in zip(kernel.buffers, arrays, strict=True):
                expected = before if after is None else after
                np.testing.assert_array_equal(bits_of(element, array), bits_of(element, expected))
        except Exception as error:
            error.add_note(kernel.text()[:6000])
            raise
    return counts
