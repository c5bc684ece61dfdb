"""Names, stubs, documentation, `explain` and `info`."""

import builtins
import dataclasses
import doctest
import inspect
import pickle
import re
import tomllib

import numpy as np
import pytest
from python_support import ROOT, run_python

import warpfold
from warpfold import _native


@pytest.mark.parametrize("name", [*_native.OPERATIONS, "explain"])
def test_every_function_is_public_documented_and_picklable(name):
    function = getattr(warpfold, name)
    assert name in warpfold.__all__ or hasattr(builtins, name)
    assert pickle.loads(pickle.dumps(function)) is function
    for parameter in inspect.signature(function).parameters:
        assert f"\n{parameter}\n" in function.__doc__


def test_importing_everything_hides_no_built_in():
    names = {}
    exec("from warpfold import *", names)
    assert "softmax" in names
    assert not names.keys() & vars(builtins).keys()


def test_the_stubs_match_the_extension(tmp_path):
    pytest.importorskip("mypy")
    # A stub cannot name nanobind's metaclass, nor the constructor that it adds only to refuse.
    (tmp_path / "allowed").write_text(r"warpfold\._native\.Shard(\.__init__)?")
    source = f"""
        import os, sys
        from mypy import stubtest
        os.chdir({str(tmp_path)!r})
        import warpfold
        sys.stdout = sys.stderr
        options = stubtest.parse_options(["warpfold._native", "--allowlist", "allowed"])
        sys.exit(stubtest.test_stubs(options))
    """
    run_python(source, MYPYPATH=str(ROOT / "python"))


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert warpfold.__version__ == project["version"]


def test_the_docstring_example():
    result = doctest.testmod(warpfold)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_example_of_a_page(page):
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1], {})


def test_explain_a_shape_without_a_gpu():
    plan = warpfold.explain("argmax", shape=(4, 102400), dtype="bfloat16", axis=-1)
    assert (plan.read_bytes, plan.written_bytes) == (4 * 102400 * 2, 4 * 8)
    assert plan.method == plan.tuning.strategy
    assert plan.launches[0].kernel in plan.launches[0].source
    assert plan.reason in str(plan)
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_explain_honours_choices():
    plan = warpfold.explain("sum", None, 1, shape=(512, 8192), strategy="rows", block_threads=128)
    assert (plan.method, plan.launches[0].block_threads) == ("rows", 128)
    assert (
        warpfold.explain(
            "sum", None, 1, shape=(512, 8192), **dataclasses.asdict(plan.tuning)
        ).tuning
        == plan.tuning
    )


def test_explain_an_array_on_its_device_or_another():
    x = np.ones((8, 100), np.float16)
    plan = warpfold.explain("sum", x, 1, dtype="float64")
    assert (plan.launches, plan.read_bytes, plan.written_bytes) == ((), 1600, 64)
    assert warpfold.explain("sum", x, 1, device="cuda").launches


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("name", "keywords", "written"),
    [
        ("var", {"axis": 1, "ddof": 1, "lengths": True}, 8 * 4),
        ("vector_norm", {"ord": np.inf}, 4),
        ("softmax", {"safe": True, "lengths": [1] * 8}, 8 * 100 * 4),
        ("logprobs", {}, 8 * 3 * 4),
        ("topk", {"k": 5, "largest": False}, 8 * 5 * (4 + 8)),
        ("topk", {"k": 5, "axis": None}, 5 * (4 + 8)),
        ("argsort", {"descending": True, "stable": True}, 8 * 100 * 8),
    ],
)
def test_explain_takes_the_parameters_and_the_default_axis(name, keywords, written, device):
    x = np.ones((100, 8), np.float32).T
    assert warpfold.explain(name, x, device=device, **keywords).written_bytes == written
    assert warpfold.explain(name, shape=x.shape, device=device, **keywords).written_bytes == written


def test_info():
    info = warpfold.info()
    assert info.simd_target in info.simd_targets
    assert info.cpu_threads >= 1
    assert info.gpus or info.gpu_problem
    assert info.simd_target in str(info)
