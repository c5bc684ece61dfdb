"""The bindings' GPU paths without a GPU: on the emulated driver, and with no driver at all."""

from pathlib import Path

import pytest
from python_support import run_python

import warpfold

EMULATOR = Path(warpfold.__file__).parents[2] / "tests"
PREAMBLE = f"""
        import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
        import numpy as np, warpfold
        from emulated_arrays import CPU, CUDA, CuPyArray, Relabelled, install_cupy
        x = np.array([[1, 9, 3], [7, 2, 8]], np.float32)[::-1, ::-1]
"""


def run_emulated(source, cache):
    driver, nvrtc = EMULATOR / "libemulated_cuda.so", EMULATOR / "libemulated_nvrtc.so"
    if not (driver.exists() and nvrtc.exists()):
        pytest.skip("the emulator is not built")
    return run_python(
        PREAMBLE + source,
        WARPFOLD_CUDA_DRIVER=str(driver),
        WARPFOLD_NVRTC=str(nvrtc),
        WARPFOLD_CACHE_DIR=str(cache),
    ).splitlines()


def test_gpu_arrays_in_and_out(tmp_path):
    source = """
        install_cupy()
        queued = warpfold.argmax(CuPyArray(x), 1)
        producer = Relabelled(x, CUDA)
        awaited = warpfold.argmax(producer, 1)
        assert (producer.streams, awaited.__dlpack_device__()) == ([1], (CUDA, 0))
        print(queued.array, np.from_dlpack(Relabelled(awaited, CPU)))
        try:
            warpfold.argmax(producer, 1, out=np.empty(2, np.int64))
        except warpfold.ValueError as error:
            print(error)
    """
    results, error = run_emulated(source, tmp_path)
    assert results == "[0 1] [0 1]"
    assert "one device" in error


def test_lengths_are_made_dense_on_the_gpu(tmp_path):
    source = """
        install_cupy()
        lengths = np.array([1, 9, 2], np.uint8)[::2]
        print(warpfold.sum(CuPyArray(x), 1, lengths=CuPyArray(lengths)).array)
        print(warpfold.sum(CuPyArray(x), 1, lengths=Relabelled(lengths, CUDA)).array)
        try:
            warpfold.sum(CuPyArray(x), 1, lengths=[1, 2])
        except warpfold.ValueError as error:
            print(error)
    """
    same_library, other_library, error = run_emulated(source, tmp_path)
    assert same_library == other_library == "[ 8. 12.]"
    assert "the lengths are on cpu" in error


def test_a_missing_driver_and_a_foreign_device(tmp_path):
    source = """
        for device_type in (CUDA, 10):
            try:
                warpfold.sum(Relabelled(x, device_type))
            except warpfold.DeviceError as error:
                print(error)
        print(warpfold.sum(x))
    """
    printed = run_python(PREAMBLE + source, WARPFOLD_CUDA_DRIVER=str(tmp_path / "absent.so"))
    no_driver, foreign, total = printed.splitlines()
    assert "driver" in no_driver
    assert "device type 10" in foreign
    assert total == "30.0"
