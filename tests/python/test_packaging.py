"""Installs into fresh environments. These tests compile the project and need a package index."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from python_support import ROOT

pytestmark = pytest.mark.packaging


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if shutil.which("ccache"):
        environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments, cwd, python=sys.executable):
    # With paths relative to the build folder, ccache serves the second build from the first.
    scratch = cwd / "scratch"
    scratch.mkdir(exist_ok=True)
    variables = {"TMPDIR": str(scratch), "CCACHE_BASEDIR": str(cwd), "CCACHE_NOHASHDIR": "1"}
    run(python, "-m", "pip", *arguments, cwd=cwd, **variables)


def check_install(folder, *requirement):
    run(sys.executable, "-m", "venv", folder / "venv", cwd=folder)
    programs = folder / "venv/bin"
    pip("install", *requirement, cwd=folder, python=programs / "python")
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    printed = run(programs / "python", "-c", example + "print(warpfold.__file__)", cwd=folder)
    assert str(folder / "venv") in printed
    assert "argmax" in run(programs / "warpfold", "--help", cwd=folder)
    assert "usage" in run(programs / "warpfold-lab", "--help", cwd=folder).lower()


def test_a_wheel(tmp_path):
    run("git", "clone", ROOT, tmp_path / "scratch/source", cwd=tmp_path)
    pip("wheel", "--no-deps", "-Cbuild-dir=build", "./scratch/source", cwd=tmp_path)
    (wheel,) = tmp_path.glob("warpfold-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"warpfold/py.typed", "warpfold/_native.pyi"} <= set(names)
    assert not [name for name in names if name.endswith((".a", ".cmake", ".hpp", ".cpp", ".pyc"))]
    check_install(tmp_path, wheel)

    (extension,) = tmp_path.glob("venv/lib/*/site-packages/warpfold/_native*.so")
    for program in (extension, tmp_path / "venv/bin/warpfold"):
        needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "-d", program, cwd=tmp_path))
        assert "libc" in needed
        runtimes = r"libc|libm|libdl|libpthread|libstdc\+\+|libgcc_s|ld-linux.*"
        assert [name for name in needed if not re.fullmatch(runtimes, name)] == []


def test_a_git_url(tmp_path):
    check_install(tmp_path, "-Cbuild-dir=build", f"git+{ROOT.as_uri()}")
