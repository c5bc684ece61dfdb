"""Files that are reduced a piece at a time."""

import contextlib
import os
import pty
import subprocess

import numpy as np
import pytest
from command_support import (
    COMMAND,
    assert_same,
    failure,
    outputs_of,
    reduced,
    results,
    run,
    sample,
    save,
)

EMULATOR = COMMAND.parent / "tests"


@pytest.fixture
def small_card(monkeypatch):
    """An emulated GPU with 60,000 bytes of memory."""
    if not (EMULATOR / "libemulated_cuda.so").exists():
        pytest.skip("the emulator is not built")
    monkeypatch.setenv("WARPFOLD_CUDA_DRIVER", str(EMULATOR / "libemulated_cuda.so"))
    monkeypatch.setenv("WARPFOLD_NVRTC", str(EMULATOR / "libemulated_nvrtc.so"))
    if "WARPFOLD_CACHE_DIR" not in os.environ:
        monkeypatch.setenv("WARPFOLD_CACHE_DIR", str(EMULATOR / "emulator-cache"))
    monkeypatch.setenv("WARPFOLD_EMULATOR_MEMORY", "60000")


def assert_as_whole(*arguments, piece_size):
    whole, pieces = results(*arguments), results(*arguments, "--piece-size", piece_size)
    for name, entry in whole.items():
        assert entry["outputs"]
        for found, expected in zip(outputs_of(pieces[name]), outputs_of(entry), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6, strict=True)


@pytest.fixture
def both_orders(tmp_path):
    array = sample((3, 4, 5))
    array[1, 2, 3] = np.nan
    return [save(tmp_path, np.asarray(array, order=order), f"{order}.npy") for order in "CF"]


@pytest.mark.parametrize("piece_size", [1, 12, 100])
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2), (1, 2), (0,), (1,), (2,), ()])
def test_the_first_index_wins_however_the_file_is_cut(tmp_path, axes, piece_size):
    array = sample((3, 4, 5)) // 4
    paths = [save(tmp_path, np.asarray(array, order=order), f"{order}.npy") for order in "CF"]
    kept = [axis for axis in range(3) if axis not in axes]
    rows = array.transpose(*kept, *axes).reshape(*(array.shape[axis] for axis in kept), -1)
    for entry in results("argmax", *paths, "--axis", axes, "--piece-size", piece_size).values():
        assert_same(outputs_of(entry)[0], rows.argmax(-1))


@pytest.mark.parametrize(
    "call",
    [
        "sum --axis 0,2 --keepdims --dtype float64",
        "nanmean",
        "var --axis 1 --correction 1",
        "describe",
        "softmax --axis 0,2",
        "log_softmax --axis 1",
        "topk -k 3 --axis 1 --smallest",
        "sort_with_index --axis 0",
        "logprobs --axis 2 --tokens ROWS",
        "mean --axis 2 --lengths ROWS",
    ],
)
@pytest.mark.parametrize("piece_size", [8, 64])
def test_pieces_give_what_the_whole_does(tmp_path, both_orders, call, piece_size):
    numbers = save(tmp_path, sample((3, 4), "uint8") % 6)
    arguments = [numbers if word == "ROWS" else word for word in call.split()]
    assert_as_whole(*arguments, *both_orders, piece_size=piece_size)


@pytest.mark.parametrize("order", "CF")
def test_long_rows_are_cut_along_with_the_kept_axes(tmp_path, order):
    array = np.zeros((5, 700, 3), "int8", order=order)
    array[[4, 2, 2, 3], [0, 699, 1, 0], [0, 1, 1, 2]] = 1
    found = reduced("argmax", save(tmp_path, array), "--axis", "0,1", "--piece-size", "2K")
    assert_same(found, [2800, 1401, 2100])


def test_thousands_of_pieces_lose_no_accuracy(tmp_path):
    path = save(tmp_path, np.full(4096, 0.1))
    assert reduced("sum", path, "--piece-size", 8) == pytest.approx(409.6, rel=1e-15, abs=0)


def test_invariant_keeps_the_bits(tmp_path):
    path = save(tmp_path, np.random.default_rng(0).normal(size=(300, 4)))
    call = ("var", path, "--axis", 0, "--invariant")
    assert_same(reduced(*call, "--piece-size", 64), reduced(*call))


def test_errors_speak_of_the_whole_tensor(tmp_path):
    path = save(tmp_path, sample((6, 5)))
    assert "shape (6, 5)" in failure("topk", path, "-k", 9, "--piece-size", 8)
    lengths = save(tmp_path, np.array([1, 1, 1, 1, 9, 1]), "lengths.npy")
    assert "row 4" in failure("sum", path, "--axis", 1, "--lengths", lengths, "--piece-size", 8)


@pytest.mark.parametrize("size", ["0", "", "1.5G", "12X", "M", "9999999999T"])
def test_a_bad_size(tmp_path, size):
    assert "512M" in failure("sum", save(tmp_path, sample(3)), "--piece-size", size, status=2)


@pytest.mark.usefixtures("small_card")
def test_a_file_larger_than_the_card(tmp_path):
    array = np.random.default_rng(0).normal(size=(4, 8192)).astype("float32")
    path = save(tmp_path, array)
    assert reduced("argmax", path, "--device", "cuda") == array.argmax()
    assert_same(reduced("argmax", path, "--axis", 1, "--device", "cuda"), array.argmax(1))
    message = failure("sort", save(tmp_path, array.ravel()), "--device", "cuda")
    assert "whole row" in message


def test_only_a_terminal_gets_a_progress_bar(tmp_path):
    call = ["sum", save(tmp_path, np.ones(1024, "float32")), "--piece-size", "1KiB"]
    assert run(*call).stderr == ""
    ours, theirs = pty.openpty()
    done = subprocess.run([COMMAND, *call], stdout=subprocess.PIPE, stderr=theirs, timeout=120)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert done.stdout == b"1024.0\n"
    *frames, blank, rest = shown.decode().split("\r")[1:]
    assert [frame.split("] ")[1] for frame in frames] == [
        f"{percent}% of 4.0 KiB" for percent in range(0, 101, 25)
    ]
    assert (blank, rest) == (" " * len(frames[-1]), "")
