"""warpfold.distributed in real process groups, on the loopback address."""

from pathlib import Path

import pytest
from python_support import run_python


def run_ranks(statement):
    source = f"""
        import sys
        sys.path.append({str(Path(__file__).parent)!r})
        from distributed_ranks import *
        {statement}
    """
    run_python(source, 300, GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")


@pytest.mark.parametrize("ranks", [2, 4])
def test_gloo(tmp_path, ranks):
    run_ranks(f"assert run_gloo({str(tmp_path / 'store')!r}, {ranks}) == [0] * {ranks}")


@pytest.mark.cuda
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int16"])
def test_nccl_with_one_rank(tmp_path, dtype):
    import torch

    if not (torch.cuda.is_available() and torch.distributed.is_nccl_available()):
        pytest.skip("this PyTorch has no NCCL, or cannot use the GPU")
    run_ranks(f"run_nccl({str(tmp_path / 'store')!r}, {dtype!r})")
