"""warpfold compile, check and desugar, and Bend's gen verbs."""

import pytest
from command_support import failure, run
from net_support import FIB_HVM, program, result

UNUSED = "spare = 1\nmain = (List/length [7, 8, 9])"


@pytest.mark.parametrize("verb", ["compile", "gen-hvm"])
def test_compiled_nets_run(tmp_path, verb):
    source = program(tmp_path, "total 0 = 0\ntotal n = (+ n (total (- n 1)))\nmain = (total 100)")
    text = run(verb, source).stdout
    assert result(program(tmp_path, text, "total.hvm")) == "5050"
    assert not run(verb, source, "-o", tmp_path / "saved.hvm").stdout
    assert (tmp_path / "saved.hvm").read_text() == text


def test_the_input_is_never_replaced(tmp_path):
    source = program(tmp_path, "main = 1")
    assert "is the input" in failure("compile", source, "-o", source)
    assert source.read_text() == "main = 1"


def test_nets_are_optimised_as_the_switches_say(tmp_path):
    net = program(tmp_path, "@main = r & 2 ~ $([+3] r)\n@spare = *", "net.hvm")
    assert run("compile", net).stdout.split() == ["@main", "=", "5"]
    assert "@spare" in run("compile", "-Ono-prune", net).stdout
    assert "~" in run("compile", "-O", "no-pre-reduce", net).stdout
    assert not run("check", net).stdout
    assert "only for Bend" in failure("desugar", net, status=2)


def test_bend_is_reduced_ahead_only_on_request(tmp_path):
    source = program(tmp_path, "main = (@x (+ x 3) 2)")
    assert "~" in run("compile", source).stdout
    assert run("compile", "-Opre-reduce", source).stdout.split() == ["@main", "=", "5"]


@pytest.mark.parametrize(
    ("words", "status", "shown"),
    [
        ("check", 0, "warning"),
        ("check -A unused-definition", 0, None),
        ("check --deny all", 1, "error"),
        ("check -D all -A unused-definition", 0, None),
        ("check -A unused-definition -D all", 1, "error"),
        ("check -Aall -Dall -Aall", 0, None),
        ("run", 0, None),
        ("run -Wall", 0, "warning"),
    ],
)
def test_levels_of_warnings_apply_from_left_to_right(tmp_path, words, status, shown):
    source = program(tmp_path, UNUSED)
    messages = run(*words.split(), source, status=status).stderr
    assert messages.startswith(f"{source}:1:1: {shown}: ") if shown else not messages


def test_dumps(tmp_path):
    source = program(tmp_path, "def main:\n  use x = 4\n  return (x, x)")
    assert "(4, 4)" in run("desugar", source).stdout
    assert "use " in run("desugar", "-p", "--dump", "parse", source).stdout
    assert run("compile", "--dump", "emit", source).stdout.split() == ["@main", "=", "(4", "4)"]
    assert "did you mean 'emit'" in failure("compile", "--dump", "emitt", source, status=2)


def test_generated_source_is_for_its_device(tmp_path):
    net = program(tmp_path, FIB_HVM, "fib.hvm")
    assert "warpfold_net_entries" in run("gen-c", "--io", net).stdout
    cuda = run("gen-cu", net).stdout
    assert "struct Segments" in cuda
    assert "warpfold_net_entries" not in cuda
