import ctypes
import sys

import pytest

import warpfold
from warpfold.lab.cli import main
from warpfold.lab.cuda import build, nsight
from warpfold.lab.errors import LabError, UnavailableError
from warpfold.lab.record import ProfiledKernel, load

HEADER = '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'


def ncu_output(*kernels):
    values = ("23,040", "87.5", "90", "67,108,864", "0")
    lines = [
        f'"{number}","{kernel}","{metric}","","{value}"\n'
        for number, kernel in enumerate(kernels)
        for (metric, _), value in zip(nsight.METRICS.values(), values, strict=True)
    ]
    return "==PROF== Connected to process 1\n" + HEADER + "".join(lines)


def test_markers_divide_the_profilers_output():
    calls = nsight.parse(ncu_output("lab_marker", "a<1, 2>(int)", "b", "lab_marker()", "c"))
    assert [[kernel.name for kernel in call] for call in calls] == [["a<1, 2>(int)", "b"], ["c"]]
    assert calls[1][0] == ProfiledKernel("c", pytest.approx(23.04), 0.875, 0.9, 2**26, 0)
    with pytest.raises(LabError, match="not as expected"):
        nsight.parse(ncu_output("lab_marker", "a").replace("87.5", "n/a"))


@pytest.mark.parametrize("works", [True, False])
def test_profiling_leaves_clocks_alone_and_keeps_bad_output(
    make_record, tmp_path, monkeypatch, works
):
    output = ncu_output("lab_marker", "a") if works else "==ERROR== no permission"
    ncu = tmp_path / "ncu"
    ncu.write_text(
        f"#!{sys.executable}\nimport sys\nassert sys.argv[1:3] == ['--clock-control', 'none']\n"
        f"open(sys.argv[-1], 'w').write('[0, \"torch\"]')\nprint({output!r})\n"
    )
    ncu.chmod(0o755)
    monkeypatch.setattr(nsight, "find_tool", lambda _: str(ncu))
    record = make_record({"torch": [30]})
    nsight.profile(record, tmp_path / "run.json", 60)
    assert len(record.rows[0].results["torch"].profiled) == int(works)
    if works:
        assert not record.notes
    else:
        assert "run.ncu.txt" in record.notes[0]
        assert "no permission" in (tmp_path / "run.ncu.txt").read_text()


@pytest.mark.skipif(not build.find_tool("nvcc"), reason="needs nvcc")
def test_a_prebuilt_floor_needs_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPFOLD_LAB_CACHE", str(tmp_path))
    cubin = build.floor_cubin(90)
    assert b"floor_read_4" in cubin.read_bytes()
    monkeypatch.setattr(build, "find_tool", lambda _: None)
    assert build.floor_cubin(90) == cubin
    with pytest.raises(UnavailableError, match="nvcc was not found"):
        build.floor_cubin(80)


def test_nvrtc_compiles_the_floor():
    try:
        ctypes.CDLL("libnvrtc.so.13")
    except OSError:
        pytest.skip("needs NVRTC 13 on the loader's path")
    assert b"floor_copy_8" in build.floor_cubin_by_nvrtc(90, "13")


@pytest.mark.cuda
def test_a_run_on_the_gpu(tmp_path):
    if not warpfold.info().gpus:
        pytest.skip("needs a GPU")
    path = tmp_path / "run.json"
    case = ["--op", "sum", "--shape", "2^20", "--only", "warpfold,floor,torch", "--add", "two-pass"]
    assert main(["run", *case, "--device", "cuda", "--quick", "-o", str(path)]) == 0
    results = load(path).rows[0].results
    assert {result.status for result in results.values()} == {"ok"}
    assert [len(results[name].kernels) for name in ("floor", "two-pass")] == [1, 2]
