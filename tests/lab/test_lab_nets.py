import json
import re

import pytest

from warpfold.lab import report
from warpfold.lab.cli import main
from warpfold.lab.decision import decide
from warpfold.lab.device import Budget
from warpfold.lab.errors import LabError
from warpfold.lab.nets import measure, profiles, programs, tensor_sort
from warpfold.lab.nets.command import Run, build_twins, execute, find_command
from warpfold.lab.record import Result, load, save
from warpfold.lab.report import nets
from warpfold.lab.report.document import Table

QUICK = ["--device", "cpu", "--quick"]


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    build_twins(path := tmp_path_factory.mktemp("twins") / "twins", 300)
    return path


def timed(us, **fields):
    samples = [us * 0.999, us, us * 1.001]
    return Result("ok", device_us=samples, total_us=samples, **fields)


def queens_record(times):
    """A full-size record from two cores. The twin takes a second, and every other profile two."""
    record = measure.new_record("cpu")
    measure.add_programs(record, None, ["queens"], tenfold=False)
    record.machine, record.complete = {"card": "Two", "cores": 2}, True
    small, full = record.programs
    small.results["eta"] = timed(0.25e6, interactions=100, peak_bytes=1000)
    for name, seconds in (dict.fromkeys(profiles.WAYS, 2) | {"twin": 1} | times).items():
        is_status = isinstance(seconds, str)
        full.results[name] = (
            Result(seconds)
            if is_status
            else timed(seconds * 1e6, interactions=800, peak_bytes=3000)
        )
    return record


def table(record, first_heading):
    found = next(
        block
        for block in nets.figures(record)
        if isinstance(block, Table) and block.header[0] == first_heading
    )
    return {line[0]: dict(zip(found.header, line, strict=True)) for line in found.rows}


def test_twins_and_programs_agree_and_the_sort_is_the_nets(twins, tmp_path):
    for benchmark in programs.BENCHMARKS:
        text = programs.source(benchmark.name)
        own_size = re.search(r"def size.*\n +return (\d+)", text)[1]
        assert f"# {execute([twins, benchmark.name, own_size], 60).output}" in text
        (path := tmp_path / "sized.bend").write_text(programs.source(benchmark.name, 7))
        expected = execute([twins, benchmark.name, "7"], 60).output
        assert execute([find_command(), "run", path], 60).output == expected
    expected = execute([twins, programs.SORT, "9"], 60).output
    assert tensor_sort.measure("cpu", 9, expected).status == "ok"
    assert tensor_sort.measure("cpu", 8, expected).status == "wrong"


def test_a_run_its_report_and_a_comparison(twins, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(measure, "build_twins", lambda path, _: path.symlink_to(twins) or "c++")
    monkeypatch.setattr(programs, "BENCHMARKS", [programs.Benchmark(programs.SORT, 8, 1)])
    path = tmp_path / "nets.json"
    assert main(["nets", *QUICK, "-o", str(path)]) == 0
    record = load(path)
    small, full, *start_up = record.programs
    assert record.complete
    assert (small.case.name, full.case.name) == ("bitonic_sort 5", "bitonic_sort 6")
    assert {*small.results, *full.results} == {"twin", "tensor sort", *profiles.WAYS}
    assert {full.results[name].variant for name in ("eta", "unoptimised no eta")} == {"native"}
    assert small.results["interpreter"].variant == "interpreter"
    assert 0 < small.results["eta"].interactions < full.results["eta"].interactions
    assert [row.results["command"].status for row in start_up] == ["ok"] * 3
    assert programs.start_up_sources()[programs.LONG_PROGRAM][1].count("\n") == 10_000
    assert "A program is faster without eta-reduction" in capsys.readouterr().out
    assert main(["report", str(path)]) == 0
    assert "The tensor sort takes" in path.with_suffix(".html").read_text()

    full.results["eta"] = Result("wrong")
    save(record, worse := tmp_path / "worse.json")
    assert main(["compare", str(path), str(path)]) == 0
    assert main(["compare", str(path), str(worse)]) == 1


def test_a_users_folder_where_one_program_is_broken(tmp_path):
    (tmp_path / "-a sum.hvm").write_text("@main = sum & 2 ~ $([+] $(3 sum))\n")
    (tmp_path / "broken.bend").write_text("def main:\n  return missing\n")
    assert main(["nets", str(tmp_path), *QUICK, "-o", str(tmp_path / "r.json")]) == 1
    good, broken = load(tmp_path / "r.json").programs
    statuses = {name: result.status for name, result in good.results.items()}
    assert statuses == dict.fromkeys(profiles.WAYS, "ok")
    ((name, result),) = broken.results.items()
    assert (name, result.status) == ("interpreter", "failed")
    assert "missing" in result.note


def test_a_run_on_another_engine_is_not_timed(tmp_path, monkeypatch):
    (tmp_path / "a.hvm").write_text("@main = 1\n")
    run = Run("Result: 1\n", {"engine": "interpreter"}, 1)
    monkeypatch.setattr(measure, "execute", lambda *_: run)
    assert main(["nets", str(tmp_path), *QUICK, "-o", str(tmp_path / "r.json")]) == 1
    (row,) = load(tmp_path / "r.json").programs
    timed_ones = {name for name, result in row.results.items() if result.status == "ok"}
    assert timed_ones == {"interpreter", "warm cache", "cold cache"}


@pytest.mark.parametrize(
    ("words", "variables", "message"),
    [
        (["absent"], {}, "is not a folder"),
        (["."], {}, "holds no .bend or .hvm"),
        (["--case", "kings"], {}, "there are: bitonic_sort"),
        ([], {"WARPFOLD_COMMAND": "./absent"}, "cannot find the command"),
        ([], {"WARPFOLD_CXX": "./absent"}, "need a C++ compiler"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, capsys, words, variables, message):
    monkeypatch.chdir(tmp_path)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert main(["nets", *words, *QUICK]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_profiles_take_turns_and_one_wrong_result_discards_the_samples():
    order = []

    def start(name, outputs):
        def run():
            order.append(name)
            return Run(outputs.pop(0), {"seconds": "0.5", "peak memory": "1.5 MiB"}, 7e5)

        return run

    starts = {"a": start("a", ["1"] * 3), "b": start("b", ["1", "2"]), "c": start("c", ["1"] * 3)}
    results, _ = measure.take_turns(starts, Budget(3, 3, 1), "1")
    assert "".join(order) == "abccbaac"
    assert (results["b"].status, results["b"].device_us) == ("wrong", [])
    assert (results["a"].device_us, results["a"].total_us) == ([5e5] * 3, [7e5] * 3)
    assert results["a"].peak_bytes == 3 << 19


def test_a_run_that_hangs_is_stopped():
    with pytest.raises(LabError, match="--timeout allows more"):
        execute(["sleep", "60"], 0.05)


@pytest.mark.parametrize(
    ("eta", "verdict"),
    [(3, "supported"), (2.04, "no difference"), (1.5, "rejected"), ("wrong", "undecided")],
)
def test_whether_eta_reduction_costs_time(eta, verdict):
    record = queens_record({"eta": eta})
    assert decide(record, record.claims[0]).verdict == verdict


def test_figures_and_targets():
    record = queens_record({"no eta": 2.2, "one thread": 3.6, "unoptimised eta": "failed"})
    line = table(record, "Program")["queens 14"]
    assert (line["x twin"], line["Target"], line["Met"]) == ("2.00", "8.000", "yes")
    growth = table(record, "Growth")["queens 13 to 14"]
    assert [growth[key] for key in ("x interactions", "x time", "x memory")] == [
        "8.0",
        "8.0",
        "3.0",
    ]
    targets = {name: (line["Worst"], line["Met"]) for name, line in table(record, "Figure").items()}
    assert targets["Eta against no eta, % apart"] == ("10.00", "no")
    assert targets["The same as .hvm files"] == ("0.00", "yes")
    assert targets["The same with the optimiser off"] == ("-", "no")
    assert targets["Gain from two threads"] == ("1.80", "yes")

    assert table(queens_record({".hvm no eta": 9}), "Program")["queens 14"]["Met"] == "no"
    record.machine["cores"] = 16
    assert table(record, "Program")["queens 14"]["Met"] == "-"
    record.device, record.machine["card"] = "cuda", programs.REFERENCE_CARD
    line = table(record, "Program")["queens 14"]
    assert (line["Target"], line["Met"]) == ("0.200", "no")


def test_each_section_of_a_page_is_rewritten_alone(make_record, tmp_path):
    page = tmp_path / "performance.md"
    report.update_page(page, [make_record({"warpfold": [12.34]})])
    tensors = page.read_text()
    report.update_page(page, [queens_record({"eta": 5.678})])
    report.update_page(page, [queens_record({"eta": 8.765})])
    before, figures = page.read_text().split(report.NETS_BEGIN)
    assert before == tensors + "\n"
    assert "8.765" in figures
    assert "5.678" not in figures
    report.update_page(page, [make_record({"warpfold": [43.21]})])
    assert page.read_text().endswith(figures)


def test_a_record_of_version_1_still_opens(make_record, tmp_path):
    save(record := make_record({"warpfold": [10]}), path := tmp_path / "old.json")
    content = json.loads(path.read_text()) | {"version": 1}
    result = content["rows"][0]["results"]["warpfold"]
    del content["programs"], result["peak_bytes"], result["interactions"]
    path.write_text(json.dumps(content))
    assert load(path) == record
