#!/usr/bin/env bash
# Installs what is missing for the named purposes: build, test, python, mlir, lint.
# System packages come from apt on Debian and Ubuntu; elsewhere they are only named.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH

have() { command -v "$1" >/dev/null; }
fail() { echo "setup: $*" >&2; exit 1; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    fail "run this as root, then try again: $*"
  fi
}

# Those that this release of the distribution lacks are passed over, for the caller to deal with.
apt_install() {
  have apt-get || return 0
  local package missing=() available=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "setup: installing ${missing[*]}" >&2
  as_root apt-get update -qq || echo "setup: going on with the package lists at hand" >&2
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
      available+=("$package")
    fi
  done
  ((${#available[@]} > 0)) || return 0
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${available[@]}" >&2
}

# Each argument is COMMAND:PACKAGE, or a PACKAGE that the build can do without or download.
need() {
  local entry packages=() absent=()
  for entry; do
    [[ $entry == *:* ]] && have "${entry%:*}" || packages+=("${entry#*:}")
  done
  apt_install "${packages[@]}"
  for entry; do
    [[ $entry != *:* ]] || have "${entry%:*}" || absent+=("${entry%:*}")
  done
  ((${#absent[@]} == 0)) || fail "install ${absent[*]} with your package manager, then try again"
}

pip_install() {
  if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
    local python=${PYTHON:-python3}
    "$python" -c 'import ensurepip' 2>/dev/null || need "$python:python3" python3-venv
    "$python" -m venv .venv || fail "install Python with its venv module, then try again"
  fi
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}

has_nvrtc() {
  [[ -n ${WARPFOLD_NVRTC-} || -e .venv/nvrtc ]] && return
  [[ $(/sbin/ldconfig -p 2>/dev/null) == *libnvrtc.so.1[23]* ]] && return
  local root
  for root in "${CUDA_HOME-}" "${CUDA_PATH-}" /usr/local/cuda; do
    [[ -n $root ]] && compgen -G "$root/lib*/libnvrtc.so.1[23]" >/dev/null && return
  done
  return 1
}

need_nvrtc() {
  has_nvrtc && return
  local package='nvidia-cuda-nvrtc>=13,<14' library
  # A driver cannot load the code of a later major version.
  [[ $(nvidia-smi 2>/dev/null) != *"CUDA Version: 12"* ]] || package=nvidia-cuda-nvrtc-cu12
  echo "setup: installing $package into .venv" >&2
  pip_install --upgrade --target .venv/nvrtc-package "$package"
  library=$(cd .venv && find nvrtc-package -name 'libnvrtc.so.1[23]' -print -quit)
  ln -sfn "$(dirname "$library")" .venv/nvrtc
}

setup_build() {
  need "${CXX:-c++}:g++" cmake:cmake ninja:ninja-build ccache \
    libhwy-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  local version
  version=$(cmake --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
  printf '%s\n' 3.24 "$version" | sort -VC || pip_install 'cmake>=3.24'
  if [[ -e /dev/nvidiactl || -e /dev/dxg ]]; then need_nvrtc; fi
}

setup_test() {
  need git:git python3:python3 libgtest-dev libgmock-dev librapidcheck-dev libdlpack-dev
  need_nvrtc
}

setup_python() {
  local python=${PYTHON:-python3} requirements
  [[ -x .venv/bin/python ]] && python=.venv/bin/python
  need "$python:python3"
  "$python" -c 'import tomllib' 2>/dev/null ||
    fail "Python 3.11 or later is needed; remove .venv and name one, as in PYTHON=python3.12"
  [[ -e $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
    need python3-dev
  mapfile -t requirements < <("$python" -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["dependency-groups"]["dev"], sep="\n")')
  [[ -x .venv/bin/pytest ]] ||
    echo "setup: installing ${requirements[*]} into .venv; this is a few gigabytes" >&2
  pip_install "${requirements[@]}"
}

# Where the distribution has no MLIR 22, the passes are left out and their tests skip.
setup_mlir() {
  need mlir-22-tools libmlir-22-dev llvm-22-dev
}

setup_lint() {
  # Versions of clang-format disagree, so the one that the sources follow is preferred.
  have clang-format-14 || apt_install clang-format-14
  have clang-format-14 || need clang-format:clang-format
  need git:git clang-tidy:clang-tidy shellcheck:shellcheck
}

for purpose; do
  declare -F "setup_$purpose" >/dev/null || fail "'$purpose' is not build, test, python, mlir or lint"
  "setup_$purpose"
done
