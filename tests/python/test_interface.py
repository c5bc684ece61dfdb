"""Names, stubs, documentation, `explain` and `info`."""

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
    assert name in warpfold.__all__
    assert pickle.loads(pickle.dumps(function)) is function
    for parameter in inspect.signature(function).parameters:
        assert f"\n{parameter}\n" in function.__doc__


def test_the_stubs_match_the_extension(tmp_path):
    pytest.importorskip("mypy")
    source = f"""
        import os, sys
        from mypy import stubtest
        os.chdir({str(tmp_path)!r})
        import warpfold
        sys.stdout = sys.stderr
        sys.exit(stubtest.test_stubs(stubtest.parse_options(["warpfold._native"])))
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


def test_info():
    info = warpfold.info()
    assert info.simd_target in info.simd_targets
    assert info.cpu_threads >= 1
    assert info.gpus or info.gpu_problem
    assert info.simd_target in str(info)
