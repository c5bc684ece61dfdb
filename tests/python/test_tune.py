"""`tune`: on the emulated GPU, whose clock makes a winner certain, and on a real one."""

from pathlib import Path

import numpy as np
import pytest
from python_support import run_python

import warpfold

EMULATOR = Path(warpfold.__file__).parents[2] / "tests"


def run_emulated(source, folder):
    if not (EMULATOR / "libemulated_cuda.so").exists():
        pytest.skip("the emulator is not built")
    return run_python(
        source,
        WARPFOLD_CUDA_DRIVER=str(EMULATOR / "libemulated_cuda.so"),
        WARPFOLD_NVRTC=str(EMULATOR / "libemulated_nvrtc.so"),
        WARPFOLD_CACHE_DIR=str(EMULATOR / "emulator-cache"),
        WARPFOLD_TUNING_DIR=str(folder),
    )


def test_an_arrays_layout_and_several_shapes(tmp_path):
    source = """
        import numpy as np, warpfold
        x = np.empty((6, 512), np.float32)[::-1]
        result = warpfold.tune("sum", x, -1, trials=4, rotation_bytes=1)
        assert result.improved and result.best in result.trials and result.record in str(result)
        plan = warpfold.explain("sum", x, -1, device="cuda")
        assert (plan.tuned, plan.tuning) == (True, result.best.tuning)
        shapes = [(2, 512), (3, 512)]
        for result in warpfold.tune("sum", shapes=shapes, axis=1, trials=1, rotation_bytes=1):
            print(result.problem.split()[1], result.record)
    """
    assert run_emulated(source, tmp_path).splitlines() == ["2 None", "3 None"]
    assert len(list(tmp_path.glob("*.json"))) == 1


def test_an_operations_parameters_and_default_axis(tmp_path):
    source = """
        import numpy as np, warpfold
        quick = {"trials": 1, "rotation_bytes": 1}
        call = {"shape": (6, 64), "k": 3, "largest": False, "lengths": np.arange(6)}
        result = warpfold.tune("topk", **call, **quick)
        assert result.problem == warpfold.explain("topk", **call).problem
        print(warpfold.tune("logprobs", np.empty((5, 64), "f4"), **quick).problem.split()[1])
        print(warpfold.tune("vector_norm", shape=(5, 64), ord=1, **quick).problem.split()[1])
    """
    assert run_emulated(source, tmp_path).splitlines() == ["5", "1"]


def test_an_interrupt_ends_the_search_unsaved(tmp_path):
    source = """
        import io, sys, warpfold
        class Terminal(io.StringIO):
            def isatty(self):
                return True
            def write(self, text):
                if "2 of at most" in text:
                    raise KeyboardInterrupt
                return super().write(text)
        sys.stderr = Terminal()
        try:
            warpfold.tune("sum", shape=(6, 512), axis=1, trials=3, rotation_bytes=1)
        except KeyboardInterrupt:
            print("1 of at most 3 trials" in sys.stderr.getvalue())
    """
    assert run_emulated(source, tmp_path) == "True"
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({}, warpfold.TypeError, "one of"),
        ({"x": np.ones(4), "shape": 4}, warpfold.TypeError, "one of"),
        ({"shapes": (4, 1024)}, warpfold.TypeError, "shape= for one"),
        ({"shapes": [(4, 4), (4,)], "axis": 1}, warpfold.AxisError, "axis 1"),
        ({"shape": (0, 4)}, warpfold.ValueError, "no elements"),
        ({"shape": 4, "device": "cpu"}, warpfold.ValueError, "use cuda"),
        ({"shape": 4, "k": 2}, warpfold.TypeError, "tune: sum takes no k="),
        ({"shape": 4, "trials": 0}, warpfold.ValueError, "trials"),
        ({"shape": 4, "trials": 1.5}, warpfold.TypeError, "trials"),
    ],
)
def test_bad_requests(keywords, error, words):
    with pytest.raises(error, match=words):
        warpfold.tune("sum", **keywords)


@pytest.mark.cuda
@pytest.mark.parametrize(("operation", "axis"), [("argmax", 1), ("sum", 0), ("mean", None)])
def test_every_candidate_is_right_on_a_real_card(operation, axis):
    result = warpfold.tune(operation, shape=(300, 4001), axis=axis, save=False, trials=12)
    assert len(result.trials) == 12
    assert not any(trial.wrong for trial in result.trials)
    assert 0 < result.best.microseconds <= result.planner.microseconds
