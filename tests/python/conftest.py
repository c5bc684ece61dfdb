import functools
import os

import pytest
from hypothesis import HealthCheck, settings

import warpfold

# By default JAX takes three quarters of a GPU, which the other libraries share here.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile(
    "warpfold",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("warpfold")


@functools.cache
def gpu_problem():
    return warpfold.info().gpu_problem


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and gpu_problem():
        pytest.skip(f"no usable GPU: {gpu_problem()}")
