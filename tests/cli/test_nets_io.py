"""The IO protocol, through Bend programs."""

import errno
import os
import random
import signal
import textwrap
import time
from pathlib import Path

import pytest
from command_support import failure, run
from net_support import program, result, start, statistics

WORD_COUNT = Path(__file__).parents[2] / "examples" / "bend" / "word_count.bend"
DONE = "λa (a IO/Done/tag IO/MAGIC "
PRINTER = """
def say(n):
  with IO:
    if n == 0:
      return wrap(0)
    else:
      * <- IO/print("line\\n")
      return say(n - 1)

def main(n):
  return say(n)
"""
SIMPLIFY = """
simplify (Result/Ok value) = ('k', value)
simplify (Result/Err IOError/Type) = ('t', 0)
simplify (Result/Err IOError/Name) = ('n', 0)
simplify (Result/Err (IOError/Inner value)) = ('e', value)
"""


def script(folder, *statements, value="0", definitions=""):
    body = textwrap.indent("\n".join((*statements, f"return wrap({value})")), "    ")
    return program(folder, f"{definitions}\ndef main:\n  with IO:\n{body}\n")


def value_of(printed):
    return printed.removeprefix(DONE).removesuffix(")")


def ok(value):
    return f"({ord('k')}, {value})"


def refused(number):
    return f"({ord('e')}, +{number})"


BAD_TYPE = f"({ord('t')}, 0)"
NO_PLUG_INS = f"({ord('e')}, {list(b'warpfold cannot load C plug-ins')})"
CALLS = [
    ("OPEN", '("é.txt", "w+")', ok(3)),
    ("OPEN", '("other.txt", "a")', ok(4)),
    ("WRITE", "(3, [1, 2, 0x1FF, 4, 5])", ok("*")),
    ("SEEK", "(3, +1, +0)", ok("*")),
    ("READ", "(3, 2)", ok([2, 255])),
    ("WRITE", "(3, [9])", ok("*")),
    ("SEEK", "(3, -3, +1)", ok("*")),
    ("READ", "(3, 1)", ok([2])),
    ("SEEK", "(3, -2, +2)", ok("*")),
    ("READ", "(3, 100)", ok([9, 5])),
    ("SEEK", "(3, -99, +1)", refused(errno.EINVAL)),
    ("SEEK", "(3, +0, +3)", BAD_TYPE),
    ("FLUSH", "3", ok("*")),
    ("CLOSE", "3", ok("*")),
    ("CLOSE", "3", refused(errno.EBADF)),
    ("OPEN", '("é.txt", "rb")', ok(3)),
    ("WRITE", "(3, [1])", refused(errno.EBADF)),
    ("READ", "(4, 1)", refused(errno.EBADF)),
    ("WRITE", '(4, "never closed")', ok("*")),
    ("READ", "(99999, 1)", refused(errno.EBADF)),
    ("FLUSH", "(1, 2)", refused(errno.EBADF)),
    ("OPEN", '("absent", "r")', refused(errno.ENOENT)),
    ("OPEN", '("other.txt", "wx")', refused(errno.EEXIST)),
    ("OPEN", '("other.txt", "q")', refused(errno.EINVAL)),
    ("OPEN", '("other.txt\\0x", "w")', refused(errno.EINVAL)),
    ("OPEN", '("/dev/full", "w")', ok(5)),
    ("WRITE", "(5, [1])", ok("*")),
    ("CLOSE", "5", refused(errno.ENOSPC)),
    ("OPEN", "7", BAD_TYPE),
    ("WRITE", "(1, 2)", BAD_TYPE),
    ("WRITE", "(1, [(1, 2)])", BAD_TYPE),
    ("SLEEP", "lambda x: x", BAD_TYPE),
    ("JUMP", "0", f"({ord('n')}, 0)"),
    ("DL_OPEN", '("libm.so.6", 0)', NO_PLUG_INS),
    ("DL_CALL", '(0, "f", 0)', NO_PLUG_INS),
    ("DL_CLOSE", "0", NO_PLUG_INS),
]


@pytest.mark.parametrize("engine", ["reference", "interpreter", "native"])
def test_each_call_gets_its_answer(tmp_path, engine):
    # A list is printed as one only if its tags are the prelude's.
    calls = ", ".join(
        f'("{name}", {argument}, {"relist" if "[" in answer else "keep"})'
        for name, argument, answer in CALLS
    )
    text = f"""{SIMPLIFY}
serve [] answers = (IO/wrap (List/reverse answers))
serve (List/Cons (name, argument, show) rest) answers = with IO {{
  ask answer = (IO/call name argument)
  (serve rest (List/Cons (show (simplify answer)) answers))
}}
keep x = x
relist (kind, items) = (kind, (List/reverse (List/reverse items)))

def main:
  return serve([{calls}], [])
"""
    printed = result(program(tmp_path, text), "--engine", engine, cwd=tmp_path)
    assert value_of(printed) == f"[{', '.join(answer for *_, answer in CALLS)}]"
    assert (tmp_path / "é.txt").read_bytes() == bytes([1, 2, 255, 9, 5])
    assert (tmp_path / "other.txt").read_text() == "never closed"


def test_io_behind_references_is_served(tmp_path):
    nets = run("compile", script(tmp_path, '* <- IO/print("hi ")')).stdout
    path = program(tmp_path, nets.replace("@main", "@start") + "@main = @start", "io.hvm")
    assert run("run", path).stdout.startswith("hi Result: ((@IO/Done/tag (@IO/MAGIC (0 ")


def test_run_rs_serves_nothing(tmp_path):
    path = script(tmp_path, '* <- IO/print("hi")')
    assert run("run-rs", path).stdout.startswith("Result: λa (a IO/Call/tag")


def test_the_clock_sees_a_sleep(tmp_path):
    steps = ("a <- IO/get_time()", "* <- IO/sleep(0.05)", "b <- IO/get_time()")
    begun = time.monotonic()
    printed = value_of(result(script(tmp_path, *steps, value="[a, b]")))
    elapsed = time.monotonic() - begun
    numbers = [int(word.strip("[]()")) for word in printed.split(", ")]
    nanoseconds = ((numbers[2] - numbers[0] << 24) + numbers[3] - numbers[1]) % 2**48
    assert 0.049 < nanoseconds / 1e9 < elapsed


def test_the_example_counts_words():
    done = run("run", WORD_COUNT, input="one two\nthree\n")
    assert done.stdout.startswith("lines: 2\nwords: 3\nResult: ")


def test_a_large_file_is_copied(tmp_path):
    content = random.Random(1).randbytes(200_000)
    (tmp_path / "from").write_bytes(content)
    steps = ('got <- IO/FS/read_file("from")', '* <- IO/FS/write_file("to", Result/unwrap(got))')
    result(script(tmp_path, *steps), cwd=tmp_path)
    assert (tmp_path / "to").read_bytes() == content


def test_a_long_loop_needs_no_more_memory(tmp_path):
    path = program(tmp_path, PRINTER)
    peaks = set()
    for count in (1000, 10000):
        done = run("run", path, count, "--stats", "--threads", 1, "--engine", "interpreter")
        assert done.stdout.startswith("line\n" * count + "Result: ")
        peaks.add(statistics(done.stderr)["peak memory"])
    assert len(peaks) == 1


def test_the_two_streams_keep_their_order_up_to_an_error(tmp_path):
    steps = ('* <- IO/print("a")', '* <- IO/FS/write(2, "b")', '* <- IO/print("c")')
    last = ('file <- IO/FS/open("/dev/null", "r")',)
    path = script(tmp_path, *steps, *last, value="1 / (Result/unwrap(file) - 3)")
    with (tmp_path / "both").open("w") as both, start("run", path, stdout=both, stderr=both) as job:
        assert job.wait() == 1
    assert (tmp_path / "both").read_text().startswith("abcwarpfold: division by zero in 'main'")


def test_a_prompt_comes_before_the_wait_for_its_answer(tmp_path):
    path = script(tmp_path, '* <- IO/print("?")', "line <- IO/input()", value="Result/unwrap(line)")
    with start("run", path, "--timeout", 60) as process:
        assert process.stdout.read(1) == b"?"
        output, _ = process.communicate(b"yes\n")
    assert output.decode() == f'Result: {DONE}"yes")\n'


WAITS = ["IO/sleep(1000.0)", "IO/input()", 'IO/FS/read_file("pipe")', 'IO/FS/open("pipe", "w")']


@pytest.mark.parametrize("wait", WAITS)
@pytest.mark.parametrize("stop", ["interrupted", "timeout"])
def test_a_wait_can_be_ended(tmp_path, wait, stop):
    os.mkfifo(tmp_path / "pipe")
    path = script(tmp_path, '* <- IO/FS/write(2, "!")', f"* <- {wait}")
    with start("run", path, "--timeout", 0.3 if stop == "timeout" else 60, cwd=tmp_path) as process:
        if stop == "interrupted":
            assert process.stderr.read(1) == b"!"
            process.send_signal(signal.SIGINT)
        assert process.wait() == 1
        assert stop in process.stderr.read().decode()


def test_a_timeout_ends_a_write_that_nobody_reads(tmp_path):
    with start("run", program(tmp_path, PRINTER), 10**7, "--timeout", 1) as process:
        assert process.wait() == 1
        assert b"timeout" in process.stderr.read()


def test_lost_output_is_an_error(tmp_path):
    path = program(tmp_path, PRINTER)
    with start("run", path, 10**7, "--timeout", 60) as process:
        process.stdout.close()
        assert process.wait() == 1
        assert b"standard output: Broken pipe" in process.stderr.read()
    with Path("/dev/full").open("w") as full:
        assert "standard output: No space left" in failure("run", path, 1, stdout=full)
    unclosed = script(tmp_path, '* <- IO/FS/open("/dev/full", "w")', "* <- IO/FS/write(3, [1])")
    assert "'/dev/full': No space left" in failure("run", unclosed)
