"""warpfold itself, with the planner's choice or with some of it forced."""

from typing import Any

import warpfold

from ..device import Call
from ..errors import UnavailableError, describe
from ..operations import OPERATIONS
from ..record import Kernel
from . import Job

_CPU_OPTIONS = {"invariant", "threads"}
_PLAN_FIELDS = ("reason", "tuned")
_ESTIMATES = ("read_bytes", "written_bytes", "partial_bytes", "scratch_bytes")


def calls(job: Job) -> list[Call]:
    case = job.case
    function = getattr(warpfold, case.op, None)
    if function is None:
        raise UnavailableError(f"this version of warpfold has no {case.op}")
    forced = job.options.keys() - _CPU_OPTIONS
    if forced and job.device.kind == "cpu":
        raise UnavailableError(f"{', '.join(sorted(forced))} can be forced only on a GPU")
    arguments = (case.k,) if case.k else job.inputs.extra
    keywords = OPERATIONS[case.op].keywords(case) | job.options

    def run(x: Any) -> Any:
        return function(x, *arguments, **keywords)

    if forced:
        try:
            run(job.inputs.copies[0])
        except ValueError as error:
            raise UnavailableError(str(error)) from error
    options: dict[str, Any] = job.options | ({"k": case.k} if case.k else {})
    try:
        explanation = warpfold.explain(case.op, job.inputs.probe, axis=case.axis, **options)
    except Exception as error:  # A call with no explanation is still worth timing.
        return [Call(run, plan={"reason": f"no explanation: {describe(error)}"})]
    plan = {name: getattr(explanation, name) for name in _PLAN_FIELDS + _ESTIMATES}
    kernels = [
        Kernel(
            launch.kernel,
            launch.blocks,
            launch.block_threads,
            launch.resources.registers,
            launch.shared_bytes,
            launch.resources.occupancy,
        )
        for launch in explanation.launches
        if launch.resources
    ]
    return [Call(run, variant=explanation.method, plan=plan, kernels=kernels)]
