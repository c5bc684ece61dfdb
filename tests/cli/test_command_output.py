"""Results on standard output and in files."""

import io
import os
import resource

import numpy as np
import pytest
import safetensors
from command_support import (
    DTYPES,
    assert_same,
    entry,
    failure,
    reduced,
    run,
    safetensors_bytes,
    sample,
    save,
    write,
)
from safetensors.numpy import load_file, save_file

UNCHANGED = ("max", "--axis", "()")


def bfloat16_file(folder, bits):
    header = {"x": entry("BF16", bits.shape, 0, bits.nbytes)}
    return write(folder, "x.safetensors", safetensors_bytes(header, bits.tobytes()))


def widen_bfloat16(bits):
    return (bits.astype("u4") << 16).view("f4")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_read_back_exactly(tmp_path, dtype):
    random = np.random.default_rng(0).bytes(2**15)
    bits = np.arange(2**16, dtype="u2").tobytes() if dtype == "float16" else random
    array = np.frombuffer(bits, dtype)
    path = save(tmp_path, array)
    assert_same(np.array(run(*UNCHANGED, path, "--all").stdout.split(), dtype), array)
    assert_same(reduced(*UNCHANGED, path), array)


def test_every_bfloat16_reads_back_exactly(tmp_path):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    bits = np.arange(2**16, dtype="u2")
    text = run(*UNCHANGED, bfloat16_file(tmp_path, bits), "--tensor", "x", "--all").stdout
    read = np.array(text.split(), "f8").astype(ml_dtypes.bfloat16)
    assert_same(read.astype("f4"), widen_bfloat16(bits))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.float16(0.1), "0.1"),
        (np.float16(65504), "65504.0"),
        (np.float32(0.1), "0.1"),
        (np.float32(-1e30), "-1e+30"),
        (np.float64(-np.nan), "nan"),
        (np.int8(65), "65"),
        (np.uint64(2**64 - 1), "18446744073709551615"),
        (np.True_, "true"),
    ],
)
def test_scalars(tmp_path, value, text):
    assert run("max", save(tmp_path, value)).stdout == text + "\n"


def test_lines_and_columns(tmp_path):
    path = save(tmp_path, np.array([[1, 7, 3], [9, 2, 9]]))
    assert run("argmax", path, "--axis", 1).stdout == "1\n0\n"
    assert run("max_with_index", path, "--axis", 1).stdout == "7 1\n9 0\n"
    assert run(*UNCHANGED, path).stdout == "1 7 3\n9 2 9\n"


def test_a_large_result_is_cut_unless_asked_for(tmp_path):
    array = np.arange(2000).reshape(20, 100)
    path = save(tmp_path, array)
    done = run(*UNCHANGED, path)
    lines = done.stdout.splitlines()
    assert (len(lines), lines[0], lines[5]) == (11, "0 1 2 3 4 ... 95 96 97 98 99", "...")
    assert lines[-1].endswith(" 1999")
    assert "(20, 100); --all" in done.stderr
    assert_same(np.loadtxt(io.StringIO(run(*UNCHANGED, path, "--all").stdout), int), array)


@pytest.mark.parametrize("shape", [(), (0, 2), (5,), (2, 3)])
@pytest.mark.parametrize("dtype", [*DTYPES, ">f8"])
def test_saved_files_load_elsewhere(tmp_path, dtype, shape):
    array = sample(shape, dtype)
    path = save(tmp_path, array)
    native = array.astype(array.dtype.newbyteorder("="))
    assert run(*UNCHANGED, path, "-o", tmp_path / "out.npy").stdout == ""
    assert_same(np.load(tmp_path / "out.npy"), native)
    run(*UNCHANGED, path, "-o", tmp_path / "out.safetensors")
    assert_same(load_file(tmp_path / "out.safetensors")["values"], native)


def test_bfloat16_is_widened_for_npy_alone(tmp_path):
    bits = np.array([0x3F81, 0xC2F7, 0x7F80], "u2")
    path = bfloat16_file(tmp_path, bits)
    run(*UNCHANGED, path, "--tensor", "x", "-o", tmp_path / "out.npy")
    assert_same(np.load(tmp_path / "out.npy"), widen_bfloat16(bits))
    run(*UNCHANGED, path, "-o", tmp_path / "out.safetensors")
    ((name, saved),) = safetensors.deserialize((tmp_path / "out.safetensors").read_bytes())
    assert (name, saved["dtype"], saved["data"]) == ("x", "BF16", bits.tobytes())


def test_saving_two_outputs(tmp_path):
    array = sample((3, 5), "float16")
    save_file({"w": array}, tmp_path / "model.safetensors")
    call = ("max_with_index", "model.safetensors", "--axis", 1)
    run(*call, "--tensor", "w", "-o", "v.npy", "-o", "i.npy", cwd=tmp_path)
    run(*call, "--tensor", "w", "-o", "one.safetensors", cwd=tmp_path)
    run(*call, "-o", "all.safetensors", cwd=tmp_path)
    for name, expected in [("values", array.max(1)), ("indices", array.argmax(1))]:
        assert_same(np.load(tmp_path / f"{name[0]}.npy"), expected)
        assert_same(load_file(tmp_path / "one.safetensors")[name], expected)
        assert_same(load_file(tmp_path / "all.safetensors")[f"w.{name}"], expected)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("max_with_index a.npy -o v.npy", 2, "-o values.npy -o indices.npy"),
        ("max_with_index a.npy -o v.npy -o ./v.npy", 2, "named twice"),
        ("max_with_index a.npy -o v.npy -o nowhere/i.npy", 1, "folder does not exist"),
        ("max a.npy -o v.txt", 2, "-o values.npy"),
        ("max a.npy b.npy -o v.npy", 2, "--tensor"),
        ("max a.npy -o ./a.npy", 2, "would replace an input"),
    ],
)
def test_unsuitable_destinations(tmp_path, arguments, status, cause):
    inputs = {save(tmp_path, sample(3), name) for name in ("a.npy", "b.npy")}
    assert cause in failure(*arguments.split(), status=status, cwd=tmp_path)
    assert set(tmp_path.iterdir()) == inputs


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    path, old = save(tmp_path, np.ones(5000)), write(tmp_path, "out.npy", b"old")
    assert "out.npy" in failure(*UNCHANGED, path, "-o", old, preexec_fn=limit_file_size)
    assert old.read_bytes() == b"old"
    assert set(tmp_path.iterdir()) == {path, old}


@pytest.mark.parametrize("size", [1, 100000])
def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(tmp_path, size):
    call = (*UNCHANGED, save(tmp_path, np.ones(size)), "--all")
    with open("/dev/full", "w") as full:
        assert "No space left" in failure(*call, stdout=full)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert run(*call, stdout=pipe).stderr == ""
