"""Reading .npy files, as NumPy and others write them."""

import os
import subprocess

import numpy as np
import pytest
from command_support import (
    DTYPES,
    assert_same,
    failure,
    npy_bytes,
    outputs_of,
    reduced,
    results,
    run,
    sample,
    save,
    write,
)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_versions_and_layouts(tmp_path, version, byte_order, order):
    arrays = {}
    for dtype in DTYPES:
        arrays[dtype] = array = sample((3, 4, 5), dtype)
        stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
        with open(tmp_path / f"{dtype}.npy", "wb") as file:
            np.lib.format.write_array(file, stored, (version, 0))
    sums, places = results("sum", tmp_path, "--axis", 1), results("argmax", tmp_path)
    for dtype, array in arrays.items():
        name = str(tmp_path / f"{dtype}.npy")
        assert_same(outputs_of(sums[name])[0], array.sum(1))
        assert_same(outputs_of(places[name])[0], array.argmax())


def test_a_large_big_endian_file_goes_through_a_temporary_one(tmp_path):
    array = np.arange(2**23 + 3, dtype=">i8")
    path = save(tmp_path, array)
    scratch = tmp_path / "scratch"
    environment = os.environ | {"TMPDIR": str(scratch)}
    assert "set TMPDIR" in failure("sum", path, env=environment)
    scratch.mkdir()
    assert int(run("sum", path, env=environment).stdout) == array.size * (array.size - 1) // 2
    assert not list(scratch.iterdir())
    path.unlink()


def test_no_axes_and_the_most_axes(tmp_path):
    assert_same(reduced("max", save(tmp_path, np.float32(2.5))), np.float32(2.5))
    deep = sample((2,) + (1,) * 62 + (3,))
    assert_same(reduced("sum", save(tmp_path, deep), "--axis", 0), deep.sum(0))


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("axis", [0, 1])
def test_empty_arrays(tmp_path, dtype, axis):
    path = save(tmp_path, np.zeros((0, 3), dtype))
    assert_same(reduced("prod", path, "--axis", axis), np.zeros((0, 3), "f4").prod(axis))


def test_a_vast_empty_result_is_printed_at_once(tmp_path):
    path = save(tmp_path, np.zeros((2**40, 0, 2), "f4"))
    assert "empty" in run("sum", path, "--axis", 2).stderr
    assert reduced("sum", path, "--axis", 2).shape == (2**40, 0)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<i4', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        '{"shape":(2,3),"descr":"=i4","fortran_order":False}',
        " {\t'descr' : 'i4' ,\r\n 'fortran_order' : False , 'shape' : ( 2 , 3 , ) }  \r\n",
    ],
)
def test_headers_of_other_writers(tmp_path, header):
    path = write(tmp_path, "other.npy", npy_bytes(header, np.arange(6, dtype="<i4").tobytes()))
    assert_same(reduced("sum", path, "--axis", 1), [3, 12])


def test_bfloat16_saved_by_numpy_needs_its_type_named(tmp_path):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    path = save(tmp_path, np.array([1.5, -3, 2.25], ml_dtypes.bfloat16))
    assert "--untyped-as bfloat16" in failure("max", path)
    assert "of 2 bytes" in failure("max", path, "--untyped-as", "float32")
    assert run("max", path, "--untyped-as", "bfloat16").stdout == "2.25\n"


@pytest.mark.parametrize(
    ("dtype", "word"),
    [
        ("complex64", "complex64"),
        ("object", "object"),
        ("U3", "<U3"),
        ("datetime64[s]", "<M8[s]"),
        ([("it's ]", "f4", (2,)), ("b", [("c", "i2")])], "structured"),
    ],
)
def test_unsupported_types(tmp_path, dtype, word):
    assert f"unsupported type {word}" in failure("sum", save(tmp_path, np.zeros(2, dtype)))


def test_standard_input_as_a_file_and_as_a_pipe(tmp_path):
    path = save(tmp_path, np.arange(100000))
    with open(path, "rb") as file:
        assert run("argmax", "-", stdin=file).stdout == "99999\n"
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as writer:
        assert run("argmax", "-", stdin=writer.stdout).stdout == "99999\n"


@pytest.mark.parametrize(
    ("fields", "data_bytes", "cause"),
    [
        ("'shape': (3,)", 11, "takes 12 bytes, but 11 follow the header; the file is truncated"),
        ("'shape': (3,)", 16, "the header is wrong"),
        ("'shape': (-3,)", 12, "an extent"),
        ("'shape': (99999999999999999999,)", 12, "an extent"),
        (f"'shape': ({2**62}, 4)", 0, "beyond the limit"),
        (f"'shape': {(1,) * 65}", 4, "at most 64 axes"),
        ("'shape': (3,), 'shape': (3,)", 12, "once each"),
        ("'shape': (3,), 'order': 1", 12, "once each"),
        ("'shape': (3,)} {", 12, "expected its end"),
        ("", 4, "it lacks"),
    ],
)
def test_lying_headers(tmp_path, fields, data_bytes, cause):
    header = f"{{'descr': '<f4', 'fortran_order': False, {fields}}}"
    message = failure("sum", write(tmp_path, "bad.npy", npy_bytes(header, bytes(data_bytes))))
    assert "bad.npy" in message
    assert cause in message


def test_an_unknown_version(tmp_path):
    assert "version 4.0" in failure("sum", write(tmp_path, "new.npy", npy_bytes("{}", version=4)))
