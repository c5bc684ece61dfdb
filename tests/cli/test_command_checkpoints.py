"""Reading .safetensors files, alone and sharded, and the table over their tensors."""

import json

import numpy as np
import pytest
from command_support import (
    DEVICES,
    DTYPES,
    assert_same,
    entry,
    failure,
    outputs_of,
    reduced,
    require_device,
    results,
    run,
    safetensors_bytes,
    sample,
    write,
)
from safetensors.numpy import load_file, save_file

INDEX = "model.safetensors.index.json"


def checkpoint(folder, tensors, name="model.safetensors"):
    save_file(tensors, folder / name, metadata={"format": "np"})
    return folder / name


def assert_maxima(table, tensors):
    assert table.keys() == tensors.keys()
    for name, tensor in tensors.items():
        assert_same(outputs_of(table[name])[0], tensor.max())


def first_column(text):
    return [line.split()[0] for line in text.splitlines()[1:]]


@pytest.fixture
def sharded(tmp_path):
    """The tensors of a checkpoint of three shards in `tmp_path`."""
    tensors = {f"layer.{number}": sample(9) + 20 * number for number in range(6)}
    places = {name: f"part-{number % 3}.safetensors" for number, name in enumerate(tensors)}
    for shard in set(places.values()):
        checkpoint(
            tmp_path, {name: tensors[name] for name in places if places[name] == shard}, shard
        )
    (tmp_path / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": places}, indent=2))
    (tmp_path / "config.json").write_text('{"layers": 6}')
    (tmp_path / "._part-0.safetensors").write_text("a resource fork")
    return tensors


def test_each_type(tmp_path):
    tensors = {dtype: sample((3, 5), dtype) for dtype in DTYPES} | {"scalar": np.array(2.5)}
    assert_maxima(results("amax", checkpoint(tmp_path, tensors)), tensors)


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_at_any_offset(tmp_path, device):
    require_device(device)
    tensors, header, data = {}, {}, b""
    for number in range(8):
        tensors[f"odd{number}"] = sample(1, "uint8", number)
        tensors[f"wide{number}"] = np.random.default_rng(number).standard_normal(300)
    for name, tensor in tensors.items():
        word = "U8" if tensor.itemsize == 1 else "F64"
        header[name] = entry(word, tensor.shape, len(data), len(data) + tensor.nbytes)
        data += tensor.tobytes()
    path = write(tmp_path, "odd.safetensors", safetensors_bytes(header, data))
    assert_maxima(results("amax", path, "--device", device), tensors)


def test_choosing_tensors(tmp_path):
    names = ["transformer.wte.weight", "h.10.bias", "h.2.bias", "h.2.weight", "odd[1]"]
    tensors = {name: sample((4, 3), seed=seed) for seed, name in enumerate(names)}
    path = checkpoint(tmp_path, tensors)
    assert_same(reduced("sum", path, "--tensor", "odd[1]", "--axis", 0), tensors["odd[1]"].sum(0))
    assert run("argmax", path, "--tensor", names[0]).stdout == f"{tensors[names[0]].argmax()}\n"
    assert list(results("sum", path, "--tensor", "*.bias")) == ["h.2.bias", "h.10.bias"]
    assert list(results("sum", path, "--tensor", names[2], "--tensor", names[3])) == names[2:4]
    assert "did you mean 'h.2.weight'?" in failure("sum", path, "--tensor", "h.2.wieght")
    assert f"did you mean '{names[0]}'?" in failure("sum", path, "--tensor", "wte.weight")
    assert "'*bias*' matches 2 tensors" in failure("sum", path, "--tensor", "bias")


def test_the_table_marks_what_stands_out(tmp_path):
    peaks = {"a": 1, "b": np.nan, "c": 2, "d": -np.inf, "e": 500, "f": 3, "g": 1.5}
    tensors = {name: np.array([-np.inf, peak], "f4") for name, peak in peaks.items()}
    path = checkpoint(tmp_path, tensors | {"steps": np.array([10**6])})
    done = run("amax", path)
    assert done.stdout == (
        "tensor  dtype    shape  max      note\n"
        "a       float32  (2,)   1.0\n"
        "b       float32  (2,)   nan      ! NaN\n"
        "c       float32  (2,)   2.0\n"
        "d       float32  (2,)   -inf     ! infinite\n"
        "e       float32  (2,)   500.0    ! outlier: 250 times the median\n"
        "f       float32  (2,)   3.0\n"
        "g       float32  (2,)   1.5\n"
        "steps   int64    (1,)   1000000\n"
    )
    assert done.stderr == "8 tensors, 1 NaN, 1 infinite, 1 outlier\n"
    assert first_column(run("amax", path, "--sort").stdout) == ["b", "d", "steps", *"efcga"]


def test_unsuitable_tensors_are_listed_with_a_note(tmp_path):
    header = {
        "eight": entry("F8_E4M3", [3], 0, 3),
        "good": entry("U8", [1, 2], 3, 5),
        "empty": entry("F32", [2, 0], 5, 5),
        "flat": entry("U8", [1], 5, 6),
    }
    path = write(tmp_path, "mixed.safetensors", safetensors_bytes(header, bytes(range(6))))
    table = results("max", path, "--axis", 1)
    assert_same(outputs_of(table["good"])[0], np.uint8([4]))
    assert table["eight"]["dtype"] == "F8_E4M3"
    for name, cause in [("eight", "unsupported type"), ("empty", "empty"), ("flat", "range")]:
        assert cause in table[name]["note"]
        assert table[name]["outputs"] == {}
    assert "unsupported type F8_E4M3" in failure("max", path, "--tensor", "eight")
    assert "no tensor could be reduced" in run("max", path, "--axis", 5, status=1).stderr


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    name = "a\x1b[2J\r\n\x00\x7f\x9b\u202e\u5c42"
    header = {name: entry("U8", [1], 0, 1), "b": entry("\x1b[0m", [], 1, 1)}
    path = write(tmp_path, "names.safetensors", safetensors_bytes(header, b"\x07"))
    escaped = r"a\x1b[2J\x0d\x0a\x00\x7f\x9b\u202e" + "\u5c42"
    table = run("max", path).stdout
    assert first_column(table) == [escaped, "b"]
    assert r"\x1b[0m" in table
    assert escaped in failure("max", path, "--tensor", "a")
    assert run("max", path, "--json").stdout.replace("\n", "").isprintable()
    assert name in results("max", path)


def test_shards_by_index_by_folder_and_by_name(tmp_path, sharded):
    shards = sorted(tmp_path.glob("part-*"))
    for inputs in [[tmp_path / INDEX], [tmp_path], shards, [*shards, tmp_path / INDEX]]:
        assert_maxima(results("amax", *inputs), sharded)
    assert_same(reduced("sum", tmp_path, "--tensor", "layer.4"), sharded["layer.4"].sum())
    (tmp_path / INDEX).unlink()
    assert_maxima(results("amax", tmp_path), sharded)


def test_an_index_saved_on_windows(tmp_path, sharded):
    text = (tmp_path / INDEX).read_text().replace("\n", "\r\n")
    assert_maxima(results("amax", write(tmp_path, INDEX, text.encode("utf-8-sig"))), sharded)
    assert "UTF-16" in failure("amax", write(tmp_path, INDEX, text.encode("utf-16")))


@pytest.mark.usefixtures("sharded")
@pytest.mark.parametrize(
    ("shard", "cause"),
    [
        ("part-7.safetensors", "part-7.safetensors' is missing"),
        ("part-1.safetensors", "'layer.0' is not in its shard"),
        (INDEX, "is not in its shard"),
        ("../part-0.safetensors", "inside the index's folder"),
        ("/part-0.safetensors", "inside the index's folder"),
        (7, "inside the index's folder"),
    ],
)
def test_lying_indexes(tmp_path, shard, cause):
    (tmp_path / INDEX).write_text(json.dumps({"weight_map": {"layer.0": shard}}))
    assert cause in failure("amax", tmp_path)


def test_a_name_in_two_files_is_qualified(tmp_path):
    old = checkpoint(tmp_path, {"w": np.ones(2)}, "old.safetensors")
    new = checkpoint(tmp_path, {"w": np.zeros(2)}, "new.safetensors")
    assert_maxima(results("amax", old, new), {f"{old}:w": np.ones(2), f"{new}:w": np.zeros(2)})
    assert ".safetensors:w" in failure("amax", old, new, "--tensor", "w")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"a": entry("F32", [3], 0, 12)}, "truncated"),
        ({"a": entry("F32", [3], 0, 8)}, "takes 12"),
        ({"a": entry("F32", [1], 4, 8)}, "4 bytes of data belong to no tensor"),
        ({"a": entry("F32", [2], 0, 8), "b": entry("F32", [1], 4, 8)}, "overlaps"),
        ({"a": entry("F32", [2], 8, 0)}, "data_offsets"),
        ({"a": entry("F32", [2], 2**64 - 8, 0)}, "data_offsets"),
        ({"a": entry("F32", [-2], 0, 8)}, "shape"),
        ({"a": entry("F32", [2.0], 0, 8)}, "shape"),
        ({"a": entry("U8", [2**61 + 1, 8], 0, 8)}, "beyond the limit"),
        ({"a": 1}, "no dtype"),
        ('{"a": ', "invalid JSON"),
        ('{"a": 1e999}', "out of range"),
        ("[]", "not a JSON object"),
        pytest.param('{"a":' + "[" * 10**5 + "]" * 10**5 + "}", "no dtype", id="deep"),
    ],
)
def test_lying_headers(tmp_path, header, cause):
    path = write(tmp_path, "bad.safetensors", safetensors_bytes(header, bytes(8)))
    assert cause in failure("sum", path)


def test_a_file_without_tensors(tmp_path):
    assert "holds no tensors" in failure("sum", checkpoint(tmp_path, {}))


@pytest.mark.parametrize("device", DEVICES)
def test_distilgpt2(device):
    require_device(device)
    hub = pytest.importorskip("huggingface_hub")
    try:
        path = hub.hf_hub_download("distilbert/distilgpt2", "model.safetensors")
    except Exception as error:  # The hub's errors share no narrower base.
        pytest.skip(f"distilbert/distilgpt2 cannot be fetched: {error}")
    tensors = load_file(path)
    assert_maxima(results("amax", path, "--device", device), tensors)

    lines = run("amax", path, "--device", device).stdout.splitlines()[1:]
    printed = {line.split()[0]: np.float32(line.split(")")[1].split()[0]) for line in lines}
    assert printed == {name: tensor.max() for name, tensor in tensors.items()}
