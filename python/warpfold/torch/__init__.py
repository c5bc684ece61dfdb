"""warpfold for PyTorch: its functions with PyTorch's signatures, and behind PyTorch's own calls.

>>> import torch, warpfold.torch
>>> with warpfold.torch.enable() as scope:
...     torch.tensor([[1.0, 9.0, 3.0]]).argmax(-1)
tensor([1])
>>> scope.counts.taken
Counter({'argmax': 1})
"""

from ._functions import all as all
from ._functions import (
    amax,
    amin,
    aminmax,
    argmax,
    argmin,
    argsort,
    count_nonzero,
    log_softmax,
    logsumexp,
    mean,
    nanmean,
    nansum,
    prod,
    softmax,
    sort,
    std,
    topk,
    var,
    var_mean,
    vector_norm,
)
from ._functions import any as any
from ._functions import max as max
from ._functions import min as min
from ._functions import sum as sum
from ._scopes import Counts, Scope, disable, enable, is_enabled

# Without all, any, max, min and sum: `import *` hides no built-in name.
__all__ = [
    "Counts",
    "Scope",
    "amax",
    "amin",
    "aminmax",
    "argmax",
    "argmin",
    "argsort",
    "count_nonzero",
    "disable",
    "enable",
    "is_enabled",
    "log_softmax",
    "logsumexp",
    "mean",
    "nanmean",
    "nansum",
    "prod",
    "softmax",
    "sort",
    "std",
    "topk",
    "var",
    "var_mean",
    "vector_norm",
]
