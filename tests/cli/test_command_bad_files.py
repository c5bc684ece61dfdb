"""Files of the wrong kind, and headers damaged at random."""

import gzip
import io
import os
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
from command_support import (
    assert_same,
    failure,
    npy_bytes,
    outputs_of,
    results,
    run,
    safetensors_bytes,
    sample,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st

SLOW = "WARPFOLD_SLOW_CPU" in os.environ  # A sanitized command takes 20 times as long to start.
FUZZ = settings(derandomize=True, database=None, deadline=None, max_examples=30 if SLOW else 150)


def written_by(writer, *arguments):
    buffer = io.BytesIO()
    writer(buffer, *arguments)
    return buffer.getvalue()


def archive(file, member):
    with zipfile.ZipFile(file, "w") as opened:
        opened.writestr(member, "content")


NPY = written_by(np.save, sample((2, 3), "int16"))
SAFETENSORS = safetensors.numpy.save({"a": sample((2, 3), "int16"), "b": sample(4, "uint8")})
WRONG_FILES = {
    "arrays.npz": (written_by(np.savez, np.ones(2)), ".npz archive; unzip"),
    "model.pt": (written_by(archive, "model/data.pkl"), "PyTorch checkpoint"),
    "pytorch_model.bin": (pickle.dumps({}, protocol=2), "PyTorch checkpoint"),
    "photos.zip": (written_by(archive, "cat.jpg"), "zip archive"),
    "lfs.safetensors": (b"version https://git-lfs.github.com/spec/v1\nsize 5\n", "git lfs pull"),
    "page.safetensors": (b"<!DOCTYPE html><html></html>", "web page"),
    "logits.npy.gz": (gzip.compress(NPY), "decompress"),
    "model.gguf": (b"GGUF\x03\0\0\0" + bytes(16), "GGUF"),
    "config.json": (b'{"layers": 6}', "weight_map"),
    "index.json": (b'// notes\n{"weight_map": {}}', "invalid JSON at byte 1"),
    "table.csv": (b"1,2\n3,4\n", "numpy.save"),
    "nothing.npy": (b"", "empty"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", WRONG_FILES)
def test_wrong_kinds_of_file(tmp_path, name):
    content, advice = WRONG_FILES[name]
    path = write(tmp_path, name, content)
    assert advice in failure("sum", path).removeprefix(f"warpfold: {path}: ")


def test_paths_without_tensors(tmp_path):
    assert "absent.npy: cannot open it: No such file" in failure("sum", tmp_path / "absent.npy")
    assert "neither a regular file nor a pipe" in failure("sum", "/dev/null")
    assert "holds no .safetensors or .npy" in failure("sum", tmp_path)
    write(tmp_path, "pytorch_model.bin", pickle.dumps({}))
    assert "PyTorch checkpoint" in failure("sum", tmp_path)


@pytest.mark.parametrize("length", [0x0280, 0x8B1F, ord("{"), 0xFEFF])
def test_a_header_length_that_spells_a_signature(tmp_path, length):
    header = '{"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}'.ljust(length)
    path = write(tmp_path, "blob", safetensors_bytes(header, b"\x07"))
    assert run("max", path, "--tensor", "a").stdout == "7\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.npy", NPY), ("x.safetensors", SAFETENSORS)],
    ids=["npy", "safetensors"],
)
def test_every_truncation(tmp_path, name, content):
    for size in range(6, len(content), 5 if SLOW else 1):
        assert "truncated" in failure("sum", write(tmp_path, name, content[:size]))


def test_a_file_that_shrinks_while_it_is_read(tmp_path):
    path, gate = write(tmp_path, "x.npy", NPY), tmp_path / "gate"
    os.mkfifo(gate)
    with ThreadPoolExecutor() as pool:
        message = pool.submit(failure, "sum", path, gate)
        # The command opens the pipe only once it has mapped the file before it.
        with open(gate, "wb") as pipe:
            os.truncate(path, 0)
            pipe.write(NPY)
    assert "shrank" in message.result()


def accepted(path):
    """Whether the command reads the file. If not, it must say why, cleanly."""
    done = run("sum", path, status=None)
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)
    if done.returncode != 0:
        assert done.returncode == 1
        assert any(cause in done.stderr for cause in (str(path), "no tensor could be reduced"))
    return done.returncode == 0


def edits(content):
    def apply(changes):
        edited = bytearray(content)
        for place, byte in changes:
            edited[place] = byte
        return bytes(edited)

    byte = st.one_of(st.sampled_from(b"0123456789<>,()[]{}'\" -"), st.integers(0, 255))
    change = st.tuples(st.integers(0, len(content) - 1), byte)
    return st.lists(change, min_size=1, max_size=2).map(apply)


@FUZZ
@given(content=edits(NPY))
def test_an_edited_npy_is_refused_or_read_as_numpy_reads_it(folder, content):
    path = write(folder, "edited.npy", content)
    if accepted(path):
        assert_same(outputs_of(results("sum", path)[str(path)])[0], np.load(path).sum())


@FUZZ
@given(content=edits(SAFETENSORS))
def test_an_edited_safetensors_is_refused_or_read_as_the_package_reads_it(folder, content):
    path = write(folder, "edited.safetensors", content)
    if not accepted(path):
        with pytest.raises(safetensors.SafetensorError):
            safetensors.numpy.load(content)
        return
    table = results("sum", path)
    if not any("unsupported type" in (entry["note"] or "") for entry in table.values()):
        for name, tensor in safetensors.numpy.load(content).items():
            assert_same(outputs_of(table[name])[0], tensor.sum())


SIZES = st.one_of(st.integers(0, 4), st.sampled_from([-1, 2**31, 2**59, 2**61, 2**63, 2**64]))
JUNK = st.recursive(st.none() | st.floats() | st.text(max_size=3) | SIZES, st.lists, max_leaves=4)


@FUZZ
@given(
    descr=st.sampled_from(["|u1", ">i2", "<f8", "|V2"]) | JUNK,
    shape=st.lists(SIZES, max_size=3).map(tuple) | JUNK,
    version=st.integers(1, 3),
    size=st.integers(0, 4),
)
def test_an_invented_npy_header_is_accepted_only_if_it_fits(folder, descr, shape, version, size):
    header = repr({"descr": descr, "fortran_order": True, "shape": shape})
    if accepted(write(folder, "invented.npy", npy_bytes(header, bytes(size), version))):
        assert np.prod(shape, dtype=object) * np.dtype(descr).itemsize == size


@FUZZ
@given(
    name=st.text(max_size=4),
    dtype=st.just("U8") | JUNK,
    shape=st.lists(SIZES, max_size=3) | JUNK,
    offsets=st.just([0, 4]) | st.lists(SIZES, max_size=3) | JUNK,
)
def test_an_invented_entry_is_accepted_only_if_it_fits(folder, name, dtype, shape, offsets):
    header = {name: {"dtype": dtype, "shape": shape, "data_offsets": offsets}}
    if accepted(write(folder, "invented.safetensors", safetensors_bytes(header, bytes(4)))):
        assert (dtype, np.prod(shape, dtype=object), offsets) == ("U8", 4, [0, 4])
