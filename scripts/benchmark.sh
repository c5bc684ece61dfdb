#!/usr/bin/env bash
# benchmark.sh [cuda] [cpu]: runs the lab's experiments, and rewrites the figures of
# docs/performance.md from all records in lab-results. So a device's records may come from another
# machine. By default it measures the CPU, and the GPU too if there is one.
set -euo pipefail
cd "$(dirname "$0")/.."

lab() { python -m warpfold.lab "$@"; }
devices=("$@")
if ((${#devices[@]} == 0)); then
  devices=(cpu)
  if python -c 'import sys, warpfold; sys.exit(bool(warpfold.info().gpu_problem))'; then
    devices+=(cuda)
  fi
fi

export WARPFOLD_TUNING_DIR= # The figures are the untuned planner's.
mkdir -p lab-results
for device in "${devices[@]}"; do
  run() { lab run "$@" --device "$device" -o "lab-results/$device-$1.json"; }
  if [[ $device == cpu ]]; then
    run suite --set headline,core,family
    run torch-rules
    lab overheads --device cpu -o lab-results/cpu-overheads.json
    continue
  fi
  run suite
  run odd-shapes --only warpfold,invariant,floor,torch,cub
  run sum-strategies --set '2^24' --profile
  for experiment in argmax-map input-orders user-sum; do run "$experiment"; done
  lab overheads -o lab-results/cuda-overheads.json
done

records=()
for name in cuda-{suite,odd-shapes,sum-strategies,argmax-map,input-orders,user-sum,overheads} \
  cpu-{suite,torch-rules,overheads}; do
  [[ ! -e lab-results/$name.json ]] || records+=("lab-results/$name.json")
done
lab report "${records[@]}" --update docs/performance.md
