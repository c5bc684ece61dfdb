"""Small programs for the verbs that run nets."""

import subprocess
import textwrap

from command_support import COMMAND, run

FIB_HVM = """\
@main = r & @fib ~ (20 r)
@fib = (?((0 @one) r) r)
@one = (?((1 @more) r) r)
@more = ({n $([+1] m)} r) & @fib ~ (n $([+] $(b r))) & @fib ~ (m b)
"""
ENDLESS_HVM = "@main = r & @spin ~ (0 r)\n@spin = ($([+1] n) r) & @spin ~ (n r)\n"


def program(folder, text, name="program.bend"):
    path = folder / name
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def result(*arguments, **options):
    """What follows "Result: " in a run that prints nothing else."""
    done = run("run", *arguments, **options)
    assert not done.stderr
    assert done.stdout.startswith("Result: ")
    return done.stdout.removeprefix("Result: ").removesuffix("\n")


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([COMMAND, *map(str, arguments)], **pipes | options)


def statistics(text):
    return dict(line.split(": ", 1) for line in text.splitlines() if ": " in line)
