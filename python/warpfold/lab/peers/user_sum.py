"""A sum as a user would write it, to set beside the built-in one."""

import warpfold

from ..device import Call
from ..errors import UnavailableError
from . import Job

_SUM = warpfold.Reduction(
    name="user_sum", state={"total": ("floating", 0)}, map="x", merge="a.total + b.total"
)


def calls(job: Job) -> list[Call]:
    if job.case.op != "sum" or "float" not in job.case.dtype:
        raise UnavailableError("only sums floats")
    keywords = {"axis": job.case.axis} | job.options
    return [Call(lambda x: _SUM(x, **keywords))]
