"""warpfold run: when it turns to a GPU, which is emulated, and when it gives up a compiler."""

import os
import resource

import pytest
from command_support import COMMAND, failure, run
from net_support import FIB_HVM, program

DRIVER = COMMAND.parent / "tests" / "libemulated_cuda.so"
TRIED = "note: the GPU is not used"


@pytest.mark.skipif("WARPFOLD_SLOW_CPU" in os.environ, reason="sanitizers need address space")
def test_the_cpu_threads_or_little_address_space_keep_a_run_off_the_gpu(tmp_path, monkeypatch):
    if not DRIVER.exists():
        pytest.skip("the emulator is not built")
    # Without NVRTC, a run that turns to the GPU says so at once.
    monkeypatch.setenv("WARPFOLD_CUDA_DRIVER", str(DRIVER))
    monkeypatch.setenv("WARPFOLD_NVRTC", str(tmp_path / "missing.so"))
    path = program(tmp_path, FIB_HVM.replace("(20 r)", "(90 r)"), "long.hvm")

    def report(seconds, *flags, **options):
        text = run("run", path, "--stats", "--timeout", seconds, *flags, status=1, **options).stderr
        assert "timeout" in text
        return text

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000,) * 2)

    enough = next(seconds for seconds in (0.8, 2, 6, 20) if TRIED in report(seconds))
    assert TRIED not in report(enough, "--device", "cpu")
    assert TRIED not in report(enough, "--threads", 2)
    assert TRIED not in report(enough, preexec_fn=limit)


def test_a_timeout_ends_a_compiler(tmp_path, monkeypatch):
    compiler = program(tmp_path, "#!/bin/sh\nexec sleep 600\n", "slow-c++")
    compiler.chmod(0o700)
    monkeypatch.setenv("WARPFOLD_CXX", str(compiler))
    path = program(tmp_path, FIB_HVM, "fib.hvm")
    assert "timeout of 0.2 s" in failure("run", path, "--engine", "native", "--timeout", 0.2)
