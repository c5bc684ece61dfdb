"""The verb tune, on the emulated GPU, whose clock favours the launch with the most threads."""

import json
import os
import pty
import subprocess

import pytest
from command_support import COMMAND, failure, run

EMULATOR = COMMAND.parent / "tests"
CALL = ("sum", "--shape", "6x512", "--axis", -1)
QUICK = ("--trials", 4, "--rotation-mib", 1)
LARGE = ("sum", "--shape", "256x512", "--axis", -1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    if not (EMULATOR / "libemulated_cuda.so").exists():
        pytest.skip("the emulator is not built")
    monkeypatch.setenv("WARPFOLD_CUDA_DRIVER", str(EMULATOR / "libemulated_cuda.so"))
    monkeypatch.setenv("WARPFOLD_NVRTC", str(EMULATOR / "libemulated_nvrtc.so"))
    monkeypatch.setenv("WARPFOLD_CACHE_DIR", str(EMULATOR / "emulator-cache"))
    monkeypatch.setenv("WARPFOLD_TUNING_DIR", str(tmp_path))
    # This leaves room for only a few copies of the input, each of which is slow to emulate.
    monkeypatch.setenv("WARPFOLD_EMULATOR_MEMORY", "60000")
    return tmp_path


def test_another_process_uses_the_winner(folder):
    (result,) = json.loads(run("tune", *CALL, *QUICK, "--json").stdout)["results"]
    assert len(result["trials"]) == 4
    assert result["best"]["microseconds"] < result["planner"]["microseconds"]
    assert [str(path) for path in folder.glob("*.json")] == [result["record"]]
    plan = json.loads(run("explain", *CALL, "--json").stdout)
    assert (plan["tuned"], plan["tuning"]) == (True, result["best"]["tuning"])


def test_a_sort_takes_its_parameters_and_uses_its_record(folder):
    call = ("topk", "--shape", "6x256", "-k", 3, "--smallest")
    (result,) = json.loads(run("tune", *call, *QUICK, "--json").stdout)["results"]
    plan = json.loads(run("explain", *call, "--json").stdout)
    assert (plan["tuned"], plan["tuning"]) == (True, result["best"]["tuning"])
    assert "-k 5" in failure("tune", "topk", "--shape", "6x256", status=2)


@pytest.mark.parametrize(("contents", "word"), [('{"vers', "damaged"), ('{"version": 2}', "2")])
def test_an_unusable_record_warns_once_and_stays(folder, contents, word):
    record = folder / "emulated-h100-sm90-132.json"
    record.write_text(contents)
    done = run("explain", *CALL, "--json")
    assert not json.loads(done.stdout)["tuned"]
    (warning,) = done.stderr.splitlines()
    assert word in warning.partition(str(record))[2]
    assert word in failure("tune", *CALL).partition(str(record))[2]
    done = run("tune", *CALL, "--shape", "5x512", "--trials", 1, "--no-save", "--verbose")
    assert (done.stderr.count("warning"), done.stdout.count("planner: ")) == (1, 2)
    assert record.read_text() == contents


def test_a_shape_too_large_fails_alone(folder):
    done = run("tune", *LARGE, "--shape", "6x512", "--trials", 1, status=1)
    assert "(256, 512)" in done.stderr
    assert "6 outputs" in done.stdout


def test_progress_shows_only_on_a_terminal(folder):
    assert not run("tune", *CALL, "--trials", 1).stderr
    ours, theirs = pty.openpty()
    arguments = [COMMAND, "tune", *map(str, CALL), "--trials", "1"]
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=theirs, check=True, timeout=120)
    assert b"1 of at most 1 trials" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_bad_requests(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPFOLD_CUDA_DRIVER", str(tmp_path / "absent.so"))
    assert "--shape" in failure("tune", "sum", status=2)
    assert "axis 1" in failure("tune", "sum", "--shape", "4x4", "--shape", 4, "--axis", 1)
    assert "CPU" in failure("tune", *CALL, "--device", "cpu")
    assert "driver" in failure("tune", *CALL)
