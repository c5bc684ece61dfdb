import functools

import pytest

import warpfold


@functools.cache
def gpu_problem():
    torch = pytest.importorskip("torch")
    return warpfold.info().gpu_problem or (not torch.cuda.is_available() and "PyTorch sees none")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    if request.param == "cuda" and gpu_problem():
        pytest.skip(f"no usable GPU: {gpu_problem()}")
    return request.param


@pytest.fixture(autouse=True)
def _leave_pytorch_as_it_was():
    yield
    pytest.importorskip("warpfold.torch").disable()
