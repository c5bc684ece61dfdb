"""How much `warpfold.tune` gains over the untuned planner on the cases of a lab experiment."""

import argparse
import statistics
from typing import Any

import warpfold
from warpfold.lab.experiment import load_experiment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", default="suite")
    parser.add_argument("--trials", type=int, default=100, help="the most for each case")
    arguments = parser.parse_args()

    ratios = []
    for row in load_experiment(arguments.experiment).rows:
        case = row.case
        parameters: dict[str, Any] = {"k": case.k} if case.k else {}
        result = warpfold.tune(
            case.op,
            axis=case.axis,
            shape=case.shape,
            dtype=case.dtype,
            save=False,
            trials=arguments.trials,
            **parameters,
        )
        planner, best = result.planner.microseconds, result.best.microseconds
        if planner is None or best is None or any(trial.wrong for trial in result.trials):
            raise SystemExit(f"{case.name}: a plan gave a wrong result or did not run\n{result}")
        ratios.append(planner / best)
        winner = result.best.tuning if result.improved else "the planner's"
        print(f"{case.name:44} {planner:8.2f} {best:8.2f} us  {winner}", flush=True)
    print(
        f"The planner takes {statistics.geometric_mean(ratios):.3f} times as long as the tuned "
        f"plans (geometric mean of {len(ratios)} cases), and at most {max(ratios):.3f}."
    )


if __name__ == "__main__":
    main()
