import multiprocessing
import os
import signal
import time

import pytest

from warpfold.lab import runner, worker
from warpfold.lab.cli import main
from warpfold.lab.errors import DeviceLostError
from warpfold.lab.experiment import add_cases, parse_cases, parse_profile
from warpfold.lab.record import Method, Record, load, save

QUICK = ["--device", "cpu", "--quick", "--warm"]


def test_run_then_report_then_compare(tmp_path, capsys):
    path = tmp_path / "run.json"
    case = ["--op", "argmax", "--shape", "8x{64,2^50}", "--axis", "-1"]
    profiles = ["--only", "warpfold,numpy", "--add", "cub,rows"]
    assert main(["run", *case, *profiles, *QUICK, "--profile", "-o", str(path)]) == 1
    record = load(path)
    small, huge = ({name: r.status for name, r in row.results.items()} for row in record.rows)
    assert small == {"warpfold": "ok", "numpy": "ok", "cub": "skipped", "rows": "skipped"}
    assert set(huge.values()) == {"failed"}
    assert record.complete
    assert record.command.startswith("warpfold-lab run --op argmax")
    assert "numpy" in record.versions
    output = capsys.readouterr()
    assert "[2/2]" in output.err
    assert "No profiler evidence" in output.out

    assert main(["report", str(path)]) == 0
    assert "use a smaller shape" in path.with_suffix(".html").read_text()
    assert main(["compare", str(path), str(path)]) == 0


def test_an_output_never_replaces_an_input_or_a_pipe(tmp_path, capsys, make_record):
    experiment, record, pipe = tmp_path / "sum.toml", tmp_path / "run.html", tmp_path / "pipe"
    experiment.write_text(
        'question = "?"\nprofiles = ["warpfold"]\n[[cases]]\nop = "sum"\nshape = "8"\n'
    )
    save(make_record({"warpfold": [1.0]}), record)
    os.mkfifo(pipe)
    before = experiment.read_bytes(), record.read_bytes()
    for words, cause in [
        (["run", experiment, *QUICK, "-o", experiment], "replace an input"),
        (["run", experiment, *QUICK, "-o", pipe], "not a regular file"),
        (["report", record], "replace an input"),
        (["report", record, "--update", record], "replace an input"),
    ]:
        assert main(list(map(str, words))) == 1
        assert cause in capsys.readouterr().err
    assert (experiment.read_bytes(), record.read_bytes()) == before
    assert sorted(tmp_path.iterdir()) == sorted([experiment, record, pipe])
    assert pipe.is_fifo()


def test_a_worker_whose_parent_is_gone_ends_quietly(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    ours, theirs = multiprocessing.Pipe(duplex=False)
    ours.close()
    with theirs:
        assert worker.serve("cpu", Method(), [], theirs) is None


def serve_with_faults(*arguments):
    """A worker in which a profile's name says how it misbehaves on the first case."""
    measure = worker.measure

    def misbehave(device, case, inputs, profile, method):
        if case.shape == (8,):
            if profile.name == "dies":
                os._exit(3)
            if profile.name == "hangs":
                time.sleep(60)
            if profile.name in ("raises", "loses"):
                raise {"raises": RuntimeError, "loses": DeviceLostError}[profile.name]("broken")
        return measure(device, case, inputs, profile, method)

    worker.measure = misbehave
    worker.serve(*arguments)


def record_with(*names):
    profiles = [parse_profile({"name": name, "peer": "numpy"}) for name in names]
    record = Record("faults", "?", profiles, device="cpu", method=Method(0, quick=True))
    add_cases(record, parse_cases({"op": "sum", "shape": "{8,16}"}))
    return record


def test_a_fault_costs_only_its_own_step(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "serve", serve_with_faults)
    record = record_with("raises", "dies", "hangs", "loses", "works")
    runner.run(record, tmp_path / "run.json", timeout_seconds=2)
    first, second = (row.results for row in load(tmp_path / "run.json").rows)
    assert {name: result.note for name, result in first.items() if result.status != "ok"} == {
        "raises": "RuntimeError: broken",
        "dies": "the measuring process ended with status 3",
        "hangs": "no answer in 2 s; --timeout allows more",
        "loses": "broken",
    }
    assert [result.status for result in second.values()] == ["ok"] * 5


def test_a_profile_that_keeps_crashing_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "serve", serve_with_faults)
    monkeypatch.setattr(runner, "MOST_CRASHES", 1)
    record = record_with("dies", "works")
    runner.run(record, tmp_path / "run.json", timeout_seconds=60)
    assert record.rows[1].results["dies"].note.startswith("not tried")
    assert record.rows[1].results["works"].status == "ok"


def test_an_interrupted_run_keeps_its_finished_cases(tmp_path, monkeypatch):
    def interrupt(_):
        assert load(tmp_path / "run.json").rows[0].results["works"].device_us
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "say", interrupt)
    with pytest.raises(KeyboardInterrupt):
        runner.run(record_with("works"), tmp_path / "run.json", timeout_seconds=60)
    record = load(tmp_path / "run.json")
    assert [len(row.results) for row in record.rows] == [1, 0]
    assert not record.complete


def test_overheads_compare_one_call_with_pytorch(tmp_path, capsys):
    pytest.importorskip("torch")
    assert main(["overheads", "--device", "cpu", "-o", str(tmp_path / "o.json")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "One call costs" in printed and "Under enable() a taken call costs" in printed
    assert [len(times) for times in load(tmp_path / "o.json").overheads.values()] == [21] * 8


@pytest.mark.parametrize(
    "words", [["run"], ["run", "suite", "--op", "sum"], ["run", "--timeout=0"]]
)
def test_bad_usage_exits_with_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(words)
