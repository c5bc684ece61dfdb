"""Help, bad usage, and the verbs explain, info and demo."""

import os
import re

import pytest
from command_support import document, failure, gpu_problem, run

EXPLAIN = ("explain", "argmax", "--shape", "4x102400", "--dtype", "bfloat16", "--axis", -1)


def test_help_and_version():
    text = run("--help").stdout
    for verb in ["argmax", "amax", "min_with_index", "prod", "explain", "info", "demo"]:
        assert verb in text
        assert "--help" in run(verb, "--help").stdout
    assert "--keepdims" in run("sum", "--help").stdout
    assert re.fullmatch(r"warpfold \d+\.\d+\.\d+\n", run("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name a verb"),
        ("argmx x.npy", "did you mean 'argmax'?"),
        ("sum", "FILE is required"),
        ("sum x.npy --colour", "--colour"),
        ("sum x.npy --axis", "--axis"),
        ("sum x.npy --axis last", "--axis: 'last' is not a list of integers"),
        ("sum x.npy --axis 0,,1", "not a list of integers"),
        ("sum x.npy --axis 0 2", "--axis 0,2"),
        ("sum x.npy --dtype float33", "did you mean 'float32'?"),
        ("sum x.npy --device gpu", "use auto, cpu, cuda or cuda:N"),
        ("sum x.npy --device cuda:-1", "not a whole number"),
        ("sum x.npy --threads 99999999999", "not a whole number"),
        ("sum x.npy --strategy row", "did you mean 'rows'?"),
        ("explain sum", "--shape"),
        ("explain summ --shape 4", "did you mean 'sum'?"),
        ("explain sum --shape 4x-1", "negative extent"),
        ("info extra", "extra"),
    ],
)
def test_bad_usage(tmp_path, arguments, cause):
    assert cause in failure(*arguments.split(), status=2, cwd=tmp_path)


def test_a_file_may_be_named_like_a_verb(tmp_path):
    assert "info: cannot open it" in failure("sum", "info", "max", cwd=tmp_path)


def test_explain_plans_for_a_gpu_without_needing_one():
    plan = document(*EXPLAIN)
    assert (plan["read_bytes"], plan["written_bytes"]) == (4 * 102400 * 2, 4 * 8)
    (launch,) = plan["launches"]
    text = run(*EXPLAIN).stdout
    assert plan["reason"] in text
    assert launch["kernel"] in text
    assert launch["source"] not in text
    assert launch["source"] in run(*EXPLAIN, "--source").stdout


def test_tuning_flags_reach_the_planner():
    choices = {"strategy": "grid", "block_threads": 128, "lanes": 128, "unroll": 2, "split": 5}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in choices.items()]
    assert document(*EXPLAIN, *flags)["tuning"] == choices
    assert "100" in failure(*EXPLAIN, "--block-threads", 100)


def test_explain_for_the_cpu_with_strides_and_a_result_type():
    flags = ["--shape", "(100, 8)", "--strides", "0,1", "--axis", 0, "--result-dtype", "float64"]
    plan = document("explain", "sum", *flags, "--device", "cpu")
    assert (plan["read_bytes"], plan["written_bytes"], plan["launches"]) == (8 * 4, 8 * 8, [])
    assert document("info")["simd_target"] in plan["device"]


def test_info(tmp_path):
    system = document("info")
    assert system["simd_target"] in system["simd_targets"]
    assert system["gpus"] or system["gpu_problem"]
    text = run("info", env=os.environ | {"WARPFOLD_CACHE_DIR": str(tmp_path)}).stdout
    assert system["simd_target"] in text
    assert (system["gpu_problem"] or system["gpus"][0]["name"]) in text
    assert f"{tmp_path} (0 entries" in text


def test_demo():
    text = run("demo").stdout
    assert ("on cpu" if gpu_problem() else document("info")["gpus"][0]["name"]) in text
    assert len(re.findall(r"[\d.]+ us +[\d.]+ GB/s", text)) == 2
    assert "Every index equals a plain loop's" in text
