#!/usr/bin/env bash
# lint.sh [--format] [PATH...]: runs every linter, or only rewrites the layout of the sources.
# `make lint` and `make format` install the tools first.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/.venv/bin:$PATH

format=false
[[ ${1-} == --format ]] && format=true && shift
paths=("${@:-.}")
clang_format=$(command -v clang-format-14 || echo clang-format)
failed=()

sources() {
  git ls-files --cached --others --exclude-standard -- "${paths[@]}" | grep -E "$1" |
    while read -r file; do [[ ! -e $file ]] || echo "$file"; done
}

# check NAME PATTERN COMMAND... runs the command on the files that match, if there are any.
check() {
  local name=$1 files
  files=$(sources "$2")
  shift 2
  [[ -n $files ]] || return 0
  echo "lint: $name" >&2
  xargs -d '\n' "$@" <<<"$files" || failed+=("$name")
}

cpp='\.(cpp|cc|hpp|cu|cuh)$'
python='\.pyi?$'
if $format; then
  check clang-format "$cpp" "$clang_format" -i
  check 'ruff imports' "$python" ruff check --quiet --select I --fix
  check 'ruff format' "$python" ruff format --quiet
else
  check clang-format "$cpp" "$clang_format" --dry-run --Werror
  check 'ruff format' "$python" ruff format --quiet --check
  check 'ruff check' "$python" ruff check --quiet
  check shellcheck '\.sh$|^\.ci/run$|/emulate$' shellcheck
  # A stub hides the module of the same name, so mypy takes folders.
  if [[ -n $(sources "^(python|scripts|benchmarks|examples)/.*$python") ]]; then
    echo "lint: mypy" >&2
    mypy python/warpfold scripts benchmarks examples || failed+=(mypy)
  fi
  if ! grep -qs src/mlir/ build/compile_commands.json; then
    echo "lint: clang-tidy skips the MLIR passes, which are not in the build" >&2
    paths+=(':!src/mlir' ':!tests/mlir')
  fi
  check clang-tidy '\.cpp$' python3 scripts/tidy.py --jobs "${JOBS:-$(nproc)}"
fi

((${#failed[@]} == 0)) || { echo "lint: failed: ${failed[*]}" >&2; exit 1; }
