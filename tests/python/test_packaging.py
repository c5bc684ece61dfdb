"""The sdist, and wheels in fresh environments. Those compile, and need a package index."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from python_support import ROOT


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if shutil.which("ccache"):
        environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
        # The cache knows a compiler by name, and the build back end would call it g++.
        environment.setdefault("CXX", "c++")
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments, cwd, python):
    # With paths relative to the build folder, ccache serves the second build from the first.
    scratch = cwd / "scratch"
    scratch.mkdir(exist_ok=True)
    variables = {"TMPDIR": str(scratch), "CCACHE_BASEDIR": str(cwd), "CCACHE_NOHASHDIR": "1"}
    run(python, "-m", "pip", *arguments, cwd=cwd, **variables)


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    installed = pyenv.glob(f"versions/{version}.*/bin/python")
    # On the path there may be only a shim of pyenv's, which refuses to run.
    for python in filter(None, [sys.executable, shutil.which(f"python{version}"), *installed]):
        done = subprocess.run([python, "--version"], capture_output=True, text=True)
        if done.stdout.startswith(f"Python {version}."):
            return python
    return pytest.skip(f"Python {version} is not installed")


def build_sdist(source, folder):
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", folder, cwd=source)
    (sdist,) = folder.glob("warpfold-*.tar.gz")
    return sdist


def tracked_files(*paths):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return set(run("git", "ls-files", *paths, cwd=ROOT).splitlines())


def test_the_sdist_has_every_source_and_no_build(tmp_path):
    tracked = tracked_files()
    with tarfile.open(build_sdist(ROOT, tmp_path)) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert tracked - names == set()
    assert not [name for name in names if re.match(r"(build(-\w+)?|\.venv|\.git)(/|$)", name)]


def check_wheel(wheel, package):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert package - names == set()
    built = names - package  # The lab compiles some of the package's own sources.
    assert not [name for name in built if name.endswith((".a", ".cmake", ".hpp", ".cpp", ".pyc"))]


def check_programs(folder):
    programs = folder / "venv/bin"
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    example += "\nimport numpy; numpy.save('x.npy', [3, 9, 4]); print(warpfold.__file__)"
    assert str(folder / "venv") in run(programs / "python", "-c", example, cwd=folder)
    assert run(programs / "warpfold", "argmax", "x.npy", cwd=folder) == "1\n"
    assert "usage" in run(programs / "warpfold-lab", "--help", cwd=folder).lower()
    nets = ["nets", "--quick", "--device", "cpu", "--case", "queens"]
    assert "queens 12" in run(programs / "warpfold-lab", *nets, cwd=folder)

    (extension,) = folder.glob("venv/lib/*/site-packages/warpfold/_native*.so")
    for program in (extension, programs / "warpfold"):
        needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "-d", program, cwd=folder))
        assert "libc" in needed
        runtimes = r"libc|libm|libdl|libpthread|libstdc\+\+|libgcc_s|ld-linux.*"
        assert [name for name in needed if not re.fullmatch(runtimes, name)] == []


@pytest.mark.packaging
@pytest.mark.parametrize(("version", "origin"), [("3.11", "sdist"), ("3.12", "git")])
def test_a_wheel(tmp_path, version, origin):
    package = {name.removeprefix("python/") for name in tracked_files("python/warpfold")}
    run(find_python(version), "-m", "venv", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    source = f"git+{ROOT.as_uri()}"
    if origin == "sdist":
        run("git", "clone", ROOT, "clone", cwd=tmp_path)
        source = build_sdist(tmp_path / "clone", tmp_path)
    pip("wheel", "--no-deps", "-Cbuild-dir=build", source, cwd=tmp_path, python=python)
    (wheel,) = tmp_path.glob(f"warpfold-*-cp{version.replace('.', '')}-*.whl")
    check_wheel(wheel, package)
    pip("install", wheel, cwd=tmp_path, python=python)
    check_programs(tmp_path)
