"""The flags that only some operations take, and the table of `describe`."""

import re
import resource

import numpy as np
import pytest
from command_support import (
    DEVICES,
    assert_same,
    document,
    failure,
    outputs_of,
    reduced,
    require_device,
    results,
    run,
    sample,
    save,
)
from safetensors.numpy import save_file

X = sample((4, 9), "float64")
LOGS = X - np.log(np.exp(X).sum(-1, keepdims=True))
FALLING = np.argsort(-X, kind="stable")

CALLS = [
    (["var", "--axis", 0, "--correction", 1], [X.var(0, ddof=1)]),
    (["var_mean", "--correction", "0.5"], [X.var(ddof=0.5), X.mean()]),
    (["vector_norm", "--axis", 1], [np.linalg.norm(X, 2, 1)]),
    (["vector_norm", "--axis", 0, "--ord", "-inf"], [abs(X).min(0)]),
    (["vector_norm", "--ord", "+inf"], [abs(X).max()]),
    (["aminmax", "--axis", 1], [X.min(1), X.max(1)]),
    (["all", "--axis", 0], [X.all(0)]),
    (["softmax"], [np.exp(LOGS)]),
    (["log_softmax", "--safe"], [LOGS]),
    (["topk", "-k", 3], [-np.sort(-X)[:, :3], FALLING[:, :3]]),
    (["topk", "-k1", "--smallest", "--axis", 0], [X.min(0)[None], X.argmin(0)[None]]),
    (["sort", "--axis", 0], [np.sort(X, 0)]),
    (["argsort", "--descending"], [FALLING]),
]


def outputs(*arguments):
    (entry,) = results(*arguments).values()
    return outputs_of(entry)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("arguments", "expected"), CALLS)
def test_parameters(tmp_path, arguments, expected, device):
    require_device(device)
    found = outputs(*arguments, save(tmp_path, X), "--device", device)
    for actual, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-12, strict=True)


def test_a_safe_softmax(tmp_path):
    path = save(tmp_path, np.full(2, -np.inf))
    assert run("softmax", path).stdout == "nan\nnan\n"
    assert run("softmax", path, "--safe").stdout == "0.0\n0.0\n"


@pytest.mark.parametrize("device", DEVICES)
def test_lengths_and_tokens(tmp_path, device):
    require_device(device)
    x = sample((2, 3, 5))
    lengths = np.asfortranarray(np.array([[0, 5, 2], [1, 3, 4]], ">u2"))
    flags = ["--axis", -1, "--device", device, "--lengths", save(tmp_path, lengths, "lengths.npy")]
    expected = x.sum(-1, where=np.arange(5) < lengths[..., None])
    assert_same(reduced("sum", save(tmp_path, x), *flags), expected)
    assert "use 0 to 4" in failure("sum", save(tmp_path, x[..., :4]), *flags)

    tokens = tmp_path / "tokens.safetensors"
    save_file({"ids": np.array([8, 0, 3, -100], np.int32)}, tokens)
    found = outputs("logprobs", save(tmp_path, X), "--tokens", tokens, "--device", device)
    np.testing.assert_allclose(found[0], [LOGS[0, 8], LOGS[1, 0], LOGS[2, 3], np.nan])
    np.testing.assert_allclose(found[2], -(np.exp(LOGS) * LOGS).sum(-1))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["topk"], 2, "as in -k 5"),
        (["topk", "-k", 10], 1, "use 0 to 9"),
        (["topk", "-k", -1], 2, "whole number"),
        (["sum", "-k", 1], 2, "-k"),
        (["softmax", "--keepdims"], 2, "--keepdims"),
        (["sort", "--lengths", "rows.npy"], 2, "--lengths"),
        (["sort", "--axis", "0,1"], 1, "exactly one"),
        (["var", "--correction", "inf"], 2, "finite number"),
        (["vector_norm", "--ord", "fro"], 2, "not a number"),
        (["logprobs"], 2, "--tokens"),
        (["logprobs", "--tokens", "input.npy"], 1, "save integers"),
        (["logprobs", "--tokens", "absent.npy"], 1, "absent.npy"),
        (["logprobs", "--tokens", "."], 1, "exactly one"),
        (["logprobs", "--tokens", "rows.npy", "--axis", 0], 1, "in shape (9,)"),
        (["sum", "--lengths", "rows.npy"], 1, "last axis"),
        (["softmax", "--lengths", "rows.npy", "-o", "rows.npy"], 2, "would replace an input"),
    ],
)
def test_bad_parameters(tmp_path, arguments, status, message):
    save(tmp_path, np.ones(4, np.int64), "rows.npy")
    assert message in failure(*arguments, save(tmp_path, X), status=status, cwd=tmp_path)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_explain_takes_the_parameters(tmp_path, device):
    def written(*arguments):
        plan = document("explain", *arguments, "--shape", "4x900", "--device", device)
        return plan["written_bytes"]

    lengths = save(tmp_path, np.ones(4, np.int8))
    assert written("topk", "-k", 5, "--smallest") == 4 * 5 * (4 + 8)
    assert written("softmax", "--safe", "--lengths", lengths) == 4 * 900 * 4
    assert written("logprobs") == 4 * 3 * 4
    assert "sum takes no --ord" in failure("explain", "sum", "--shape", 4, "--ord", 1, status=2)


def test_topk_prints_a_line_for_each_row(tmp_path):
    path = save(tmp_path, np.array([[1, 9, 3], [7, 2, 7]]))
    assert run("topk", path, "-k", 2).stdout == "9 1\t3 2\n7 0\t7 2\n"


def test_a_large_result_is_saved_whole_or_not_at_all(tmp_path):
    x = sample((64, 4096))
    path, out = save(tmp_path, x), tmp_path / "sorted.npy"

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (x.nbytes // 2, x.nbytes // 2))

    assert "sorted.npy" in failure("sort", path, "-o", out, preexec_fn=limit_files)
    assert list(tmp_path.iterdir()) == [path]
    assert run("sort", path, "-o", out).stdout == ""
    assert_same(np.load(out), np.sort(x))


def cells_of(table):
    return [re.split(r"  +", line) for line in table.splitlines()]


def test_describe_a_checkpoint(tmp_path):
    weights = np.array([-1, 0, 2], np.float32)
    tensors = {
        "a": weights,
        "b": weights.astype(np.float16),
        "broken": np.array([1, np.nan, -np.inf, np.nan], np.float32),
        "empty": weights[:0],
        "sunk": weights - 499,
        "step": np.array(100_000),
    }
    save_file(tensors, tmp_path / "model.safetensors")
    done = run("describe", tmp_path / "model.safetensors", "--sort")
    assert ["|".join(cells) for cells in cells_of(done.stdout)] == [
        "tensor|dtype|shape|count|min|max|mean|std|nans|infinities|note",
        "broken|float32|(4,)|4|1|1|1|0|2|1|! NaN, infinite",
        "step|int64|()|1|100000|100000|1e+05|0|0|0",
        "sunk|float32|(3,)|3|-500|-497|-498.7|1.247|0|0|! outlier: 250 times the median",
        "a|float32|(3,)|3|-1|2|0.3333|1.247|0|0",
        "b|float16|(3,)|3|-1|2|0.3333|1.247|0|0",
        "empty|float32|(0,)|0|nan|nan|nan|nan|0|0",
    ]
    assert done.stderr == "6 tensors, 1 NaN, 1 infinite, 1 outlier\n"


def test_describe_one_tensor(tmp_path):
    path = save(tmp_path, np.array([[1, 3], [np.inf, 5]]))
    heading, row = cells_of(run("describe", path).stdout)
    assert dict(zip(heading, row, strict=True)).items() >= {("max", "5"), ("note", "! infinite")}
    done = run("describe", path, "--axis", 1)
    assert done.stdout == "2 1.0 3.0 2.0 1.0 0 0\n2 5.0 5.0 5.0 0.0 0 1\n"
    assert "count min max mean std nans infinities" in done.stderr
