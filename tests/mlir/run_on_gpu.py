"""Runs the PTX that gpu_cases.py left beside this file, and judges the results. Needs only CuPy."""

import functools
import json
import sys
from pathlib import Path

import numpy as np


def element_bytes(buffer):
    """LLVM rounds an element up to a power of two."""
    return 1 << ((buffer["bits"] + 7) // 8 - 1).bit_length()


def to_bytes(buffer):
    size = element_bytes(buffer)
    return b"".join(bits.to_bytes(size, "little") for bits in buffer["before"])


def first_difference(buffer, data):
    size, top = element_bytes(buffer), 1 << buffer["bits"]

    def is_nan(bits):
        return buffer["infinity"] is not None and bits % (top // 2) > buffer["infinity"]

    for i, wanted in enumerate(buffer["after"] or buffer["before"]):
        found = int.from_bytes(data[i * size : (i + 1) * size], "little") % top
        if found != wanted and not (is_nan(found) and is_nan(wanted)):
            return f"element {i} is {found:#x}, not {wanted:#x}"
    return None


def cupy_launcher(folder):
    import cupy

    load = functools.cache(lambda file: cupy.RawModule(path=str(folder / file)))

    def launch(kernel, contents):
        arrays = tuple(cupy.asarray(np.frombuffer(data, np.uint8).copy()) for data in contents)
        function = load(kernel["file"]).get_function(kernel["name"])
        function((1, 1, 1), tuple(kernel["block"]), arrays)
        return [array.get().tobytes() for array in arrays]

    return launch


def run_cases(folder, launch):
    """Returns the number of kernels that failed."""
    cases = json.loads((folder / "cases.json").read_text())
    if cases["version"] != 1:
        sys.exit("cases.json is of another version; run gpu_cases.py again")
    failed = 0
    for kernel in cases["kernels"]:
        try:
            results = launch(kernel, list(map(to_bytes, kernel["buffers"])))
            faults = list(map(first_difference, kernel["buffers"], results))
        except RuntimeError as error:
            faults = [str(error)]
        failed += any(faults)
        for number, fault in enumerate(faults):
            if fault:
                print(f"{kernel['file']}: {kernel['name']}: argument {number}: {fault}")
    print(f"{len(cases['kernels']) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.exit(1 if run_cases(here, cupy_launcher(here)) else 0)
