#!/usr/bin/env bash
# benchmark.sh [tensors] [nets] [cuda] [cpu]: runs the lab, and rewrites those sections of
# docs/performance.md from all their records in lab-results. So a device's records may come from
# another machine. By default it measures both subjects, on the CPU and on the GPU if there is one.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH PYTHONPATH=${PYTHONPATH:-$PWD/build/python}

lab() { python -m warpfold.lab "$@"; }
subjects=()
devices=()
for word in "$@"; do
  case $word in
    tensors | nets) subjects+=("$word") ;;
    cpu | cuda) devices+=("$word") ;;
    *) echo "usage: benchmark.sh [tensors] [nets] [cuda] [cpu]" >&2 && exit 2 ;;
  esac
done
((${#subjects[@]} > 0)) || subjects=(tensors nets)
if ((${#devices[@]} == 0)); then
  devices=(cpu)
  if python -c 'import sys, warpfold; sys.exit(bool(warpfold.info().gpu_problem))'; then
    devices+=(cuda)
  fi
fi

measure_tensors() {
  local device=$1
  run() { lab run "$@" --device "$device" -o "lab-results/$device-$1.json"; }
  if [[ $device == cpu ]]; then
    run suite --set headline,core,family
    run torch-rules
    lab overheads --device cpu -o lab-results/cpu-overheads.json
    return
  fi
  run suite
  run odd-shapes --only warpfold,invariant,floor,torch,cub
  run sum-strategies --set '2^24' --profile
  for experiment in argmax-map input-orders user-sum; do run "$experiment"; done
  lab overheads -o lab-results/cuda-overheads.json
}

update_page() {
  local records=()
  for name in "$@"; do
    [[ ! -e lab-results/$name.json ]] || records+=("lab-results/$name.json")
  done
  lab report "${records[@]}" --update docs/performance.md
}

export WARPFOLD_TUNING_DIR= # The figures are the untuned planner's.
mkdir -p lab-results
for subject in "${subjects[@]}"; do
  if [[ $subject == nets ]]; then
    for device in "${devices[@]}"; do
      lab nets --device "$device" --tenfold -o "lab-results/$device-nets.json"
    done
    update_page {cuda,cpu}-nets
  else
    for device in "${devices[@]}"; do measure_tensors "$device"; done
    update_page cuda-{suite,odd-shapes,sum-strategies,argmax-map,input-orders,user-sum,overheads} \
      cpu-{suite,torch-rules,overheads}
    python scripts/plot_suite.py
  fi
done
