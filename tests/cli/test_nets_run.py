"""warpfold run: results, flags, limits and bad input."""

import os
import pty
import re
import resource
import signal
from pathlib import Path

import pytest
from command_support import failure, gpu_problem, run, write
from net_support import ENDLESS_HVM, FIB_HVM, program, result, start, statistics

EXAMPLES = Path(__file__).parents[2] / "examples" / "bend"
FIB_BEND = """\
def fib(n):
  if n < 2:
    return n
  else:
    return fib(n - 1) + fib(n - 2)

def main(n):
  return fib(n)
"""


@pytest.fixture
def fib(tmp_path):
    return program(tmp_path, FIB_HVM, "fib.hvm")


@pytest.mark.parametrize("engine", ["reference", "interpreter", "native"])
def test_each_engine_gives_the_result_and_is_named(fib, engine):
    done = run("run", fib, "--engine", engine, "--threads", 2, "--stats")
    assert done.stdout == "Result: 6765\n"
    figures = statistics(done.stderr)
    assert figures["engine"] == engine
    assert float(figures["seconds"]) > 0
    assert int(figures["interactions"]) > 21891  # The calls of fib alone.
    assert {"workers", "compile time", "MIPS", "peak memory", "busy"} <= figures.keys()


def test_bends_statistics_follow_the_result(tmp_path):
    net = program(tmp_path, "@main = r & 2 ~ $([+3] r)", "sum.hvm")
    lines = run("run", "-s", "--engine", "reference", "-Ono-all", net).stdout.splitlines()
    assert lines[:2] == ["Result: 5", "- ITRS: 2"]
    assert [line.split(":")[0] for line in lines[2:]] == ["- TIME", "- MIPS"]


def test_the_profile_counts_calls_of_the_users_definitions(tmp_path):
    done = run("run", program(tmp_path, FIB_BEND), 15, "--profile")
    assert done.stdout == "Result: 610\n"
    calls = {row.split()[-1]: int(row.split()[0]) for row in done.stderr.splitlines()[1:]}
    assert calls == {"fib": 2 * 987 - 1, "main": 1}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("@main = @f @f = 3", [], "@f"),
        ("@main = @f @f = r & @f ~ (* r)", [], "@f"),
        ("@main = ((1 (@f r)) r) @f = r & 1 ~ $([:/0] r) & * ~ 0xD0CA11", [], "((1 (@f v0)) v0)"),
        ("@main = @f @f = (0xD0CA11 2)", [], "@f"),
        ("@main = ((a b) (a b))", [], "((v0 v1) (v0 v1))"),
        ("@main = ((a b) (a b))", ["-O", "eta"], "(v0 v0)"),
        ("@main = ((a b) (a b))", ["-Oall", "-Ono-eta"], "((v0 v1) (v0 v1))"),
        ("@main = (@f -1.5) @f = 3", ["-Oinline"], "(3 -1.5)"),
    ],
)
def test_nets_print_as_in_hvm2(tmp_path, text, flags, expected):
    assert result(*flags, program(tmp_path, text, "net.hvm"), "--timeout", 20) == expected


@pytest.mark.parametrize("verb", ["run", "run-c", "run-rs"])
def test_arguments_are_terms(tmp_path, verb):
    path = program(tmp_path, "main a b c d e = (a, b, c, d, e)")
    done = run(verb, path, "-5", "-1.5", "[1,2]", '"x y"', "(+ 1 2)")
    assert done.stdout == 'Result: (-5, (-1.500, ([1, 2], ("x y", 3))))\n'


@pytest.mark.parametrize(
    "words",
    [
        "-e other run FILE",
        "--entrypoint=other --hvm-bin hvm run-c FILE",
        "run FILE -eother",
        "run -O all -Ono-eta -O=merge -e other -- FILE",
        "run-rs -A all -l -p -e other FILE",
    ],
)
def test_bends_spellings(tmp_path, words):
    path = program(tmp_path, "main = 1\nother = 2")
    assert run(*(path if w == "FILE" else w for w in words.split())).stdout == "Result: 2\n"


def test_the_result_shows_copies_and_encodings_on_request(tmp_path):
    copier = program(tmp_path, "main = @f @x (f (f x))")
    assert result(copier) == "λa λb (a (a b))"
    assert "let {" in result("-l", copier)
    assert result("-Oadt-scott", program(tmp_path, "main = (Maybe/Some 1)")) == "λa λ* (a 1)"


def test_verbose_shows_the_program_on_standard_error(tmp_path):
    done = run("-v", "run", program(tmp_path, "main = (+ 40 2)"))
    assert done.stdout == "Result: 42\n"
    assert "(+ 40 2)" in done.stderr


@pytest.mark.parametrize("text", [FIB_HVM, FIB_BEND.replace("main(n):", "main:\n  n = 20")])
def test_files_as_people_save_them(tmp_path, text):
    name = "saved é.hvm" if text == FIB_HVM else "saved é.bend"
    for saved in (
        b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode(),
        text.replace("  ", "\t").rstrip().encode(),
        text.encode("utf-16"),
    ):
        assert result(write(tmp_path, name, saved)) == "6765"
    assert result("-", input=text) == "6765"


@pytest.mark.parametrize("name", ["bitonic_sort", "search", "tree_fold"])
def test_examples_print_what_they_say(name):
    path = EXAMPLES / f"{name}.bend"
    promised = re.search(r"^# Result: (.*)", path.read_text(), re.MULTILINE)[1]
    assert result(path, "--engine", "interpreter") == promised


@pytest.mark.parametrize(
    ("name", "text", "place", "words"),
    [
        ("a.hvm", "@main = (1\n  2 3)", "2:5", "expected"),
        ("a.hvm", "@main = @fob\n@fib = 1", "1:9", "@fib"),
        ("a.hvm", "@main = (x 1)", "1:10", "'x'"),
        ("a.bend", "def main:\n  return lenght\n\nlength = 1", "2:10", "'length'"),
    ],
)
def test_an_error_in_the_text_has_a_place_and_a_caret(tmp_path, name, text, place, words):
    path = program(tmp_path, text, name)
    for verb in ("run", "check", "compile"):
        done = run(verb, path, status=1)
        assert not done.stdout
        assert done.stderr.startswith(f"{path}:{place}: error: ")
        assert words in done.stderr
        assert "^" in done.stderr
        assert "\x1b" not in done.stderr


def test_errors_at_run_time_name_the_users_definition(tmp_path):
    text = "def share(n):\n  if n > 9:\n    return 1\n  else:\n    return 6 / n\nmain n = (share n)"
    message = failure("run", program(tmp_path, text), 0)
    assert re.search(r"division by zero in 'share' \(.*program.bend:1:", message)
    unsafe = program(tmp_path, "@main = (a b) & @f ~ {a b}\n@f = ({x y} (x y))", "unsafe.hvm")
    assert "cannot copy a reference to '@f'" in failure("run", unsafe)


def test_files_that_cannot_be_run(tmp_path):
    assert "absent.bend" in failure("run", tmp_path / "absent.bend")
    assert str(tmp_path) in failure("run", tmp_path)
    assert "main" in run("run", program(tmp_path, "", "empty.hvm"), status=1).stderr
    no_main = program(tmp_path, "other = 1")
    assert "nothing to run" in failure("run", "-A", "missing-main", no_main)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--engine natve", "did you mean 'native'"),
        ("--engine native --device cuda", "does not run on cuda:0"),
        ("--engine cuda --device cpu", "does not run on cpu"),
        ("--memory lots", "not a size"),
        ("--timeout -1", "not a number of seconds"),
        ("--timeout nan", "not a number of seconds"),
        ("--threads many", "not a whole number"),
        ("-O etta", "did you mean 'eta'"),
        ("-O merge", "only for Bend"),
        ("-W everything", "everything"),
        ("-e other", "only for Bend"),
        ("7", "only for Bend"),
        ("--fast", "--fast"),
    ],
)
def test_bad_usage(fib, words, message):
    assert message in failure("run", fib, *words.split(), status=2)


def test_a_missing_gpu_is_an_error(fib):
    if not gpu_problem():
        pytest.skip("a GPU is usable")
    failure("run-cu", fib)


def test_a_timeout_still_gives_the_profile(tmp_path):
    path = program(tmp_path, ENDLESS_HVM, "endless.hvm")
    done = run("run", path, "--timeout", 0.2, "--profile", "--engine", "interpreter", status=1)
    assert "timeout of 0.2 s" in done.stderr
    assert done.stderr.splitlines()[1].endswith("@spin")


def test_memory_runs_out_with_a_message(tmp_path):
    path = program(tmp_path, "@main = r & @f ~ (0 r)\n@f = (n (1 r)) & @f ~ (n r)", "grow.hvm")
    assert "limit of 4" in failure("run", path, "--memory", "4M")


@pytest.mark.skipif("WARPFOLD_SLOW_CPU" in os.environ, reason="sanitizers need address space")
def test_a_gigabyte_of_address_space_is_enough(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000,) * 2)

    assert result(program(tmp_path, FIB_BEND), 20, preexec_fn=limit) == "6765"
    # The threads' stacks and the allocator's arenas must leave room for the net.
    path = program(tmp_path, "@main = r & @f ~ (0 r)\n@f = (n (1 r)) & @f ~ (n r)", "grow.hvm")
    flags = ("--threads", 256, "--engine", "interpreter", "--memory", "128M")
    assert "limit of 128" in failure("run", path, *flags, preexec_fn=limit)


def test_a_terminal_shows_progress_until_ctrl_c(tmp_path):
    path = program(tmp_path, ENDLESS_HVM, "endless.hvm")
    screen, terminal = pty.openpty()
    with start("run", path, "--timeout", 60, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"interactions" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while not shown.endswith(b"\n"):
            shown += os.read(screen, 4096)
        assert process.wait() == 1
    os.close(screen)
    assert shown.endswith(b" \rwarpfold: the run was interrupted\r\n")


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colours(tmp_path, no_colour, coloured):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}
    with start("run", program(tmp_path, "main = x"), stderr=terminal, env=environment) as process:
        assert process.wait() == 1
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)
