"""gpu_cases.py FOLDER: compiles kernels through both passes and NVVM to PTX for sm_80 and later.

The folder then holds all that `python FOLDER/run_on_gpu.py` needs, so it can be copied to a
machine that has a GPU and no MLIR.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
from mlir_cases import gpu_kernels
from mlir_support import OPT, distribute, lower, module, run
from mlir_types import parse_type

# Each memref is one pointer.
TO_PTX = (
    "--gpu-lower-to-nvvm-pipeline=cubin-chip=sm_80 cubin-features=+ptx80 cubin-format=isa "
    "kernel-bare-ptr-calling-convention=true"
)


def compile_to_ptx(text):
    output = run(OPT, distribute(), lower(), TO_PTX, text=text).stdout
    escaped = re.search(r'assembly = "(.*?)"', output)[1]
    return re.sub(r"\\(\w\w)", lambda code: chr(int(code[1], 16)), escaped).rstrip("\0")


def describe(element, before, after):
    type = parse_type(element)

    def bits(values):
        return np.ravel(type.to_bits(values)).tolist()

    return {
        "bits": type.bits,
        "infinity": bits(type.array([np.inf]))[0] if type.is_float else None,
        "before": bits(before),
        "after": None if after is None else bits(after),
    }


def write_cases(folder, groups):
    folder.mkdir(parents=True, exist_ok=True)
    listed = []
    for group, kernels in groups.items():
        (folder / f"{group}.ptx").write_text(compile_to_ptx(module(kernels)))
        for kernel in kernels:
            buffers = [describe(*buffer) for buffer in kernel.buffers]
            listed.append(
                {
                    "file": f"{group}.ptx",
                    "name": kernel.name,
                    "block": kernel.block,
                    "buffers": buffers,
                }
            )
    (folder / "cases.json").write_text(json.dumps({"version": 1, "kernels": listed}))
    shutil.copy(Path(__file__).with_name("run_on_gpu.py"), folder)


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]), gpu_kernels())
