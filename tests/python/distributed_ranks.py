"""What each rank checks. Starting a group is slow, so one group goes through all of it."""

import datetime
import multiprocessing
from unittest import mock

import numpy as np
import pytest
import torch
import torch.distributed as dist

import warpfold
import warpfold.distributed as sharded

HEADER_BYTES = 256
COUNT_BYTES = 8
LENGTH = 24
# Each type is tried along another axis.
AXES = {"float32": -1, "bfloat16": 0, "int16": 1}
CUTS = {
    1: [[24]],
    2: [[12, 12], [0, 24], [23, 1]],
    4: [[6, 6, 6, 6], [0, 17, 0, 7], [1, 2, 21, 0]],
}
EXACT = ["argmax", "argmin", "max", "min", "max_with_index", "min_with_index"]
ROUNDED = ["sum", "mean", "var", "std", "var_mean", "vector_norm", "logsumexp"]
SOFTMAXES = ["softmax", "log_softmax"]
CALLS = [
    *((name, {}) for name in (*EXACT, *ROUNDED, *SOFTMAXES, "logprobs")),
    ("max", {"keepdims": True}),
    ("sum", {"dtype": torch.float64}),
    ("var", {"correction": 1}),
    ("vector_norm", {"ord": -torch.inf}),
    ("softmax", {"safe": True, "dtype": torch.float16}),
    ("topk", {"k": 9}),
    ("topk", {"k": 24, "largest": False}),
]


def rows(dtype, device="cpu"):
    """The same on every rank: many ties, and rows with NaN, with infinities and masked."""
    x = torch.randint(-4, 5, (7, LENGTH), generator=torch.Generator().manual_seed(0)).to(dtype)
    if dtype.is_floating_point:
        x[1, [13, 23]] = torch.nan
        x[2, 20] = torch.inf
        x[3] = -torch.inf
        x[4, :19] = -torch.inf
    return x.to(device)


def own(x, cut=None, axis=-1, group=None):
    cut = cut or CUTS[dist.get_world_size(group)][0]
    return x.split(cut, axis)[dist.get_rank(group)]


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def assert_close(found, expected, exactly=False):
    # PyTorch's own imports DTensor, which takes seconds on every rank.
    assert (found.dtype, found.device) == (expected.dtype, expected.device)
    error = 0 if exactly or not found.is_floating_point() else 4 * torch.finfo(found.dtype).eps
    found, expected = found.cpu().double().numpy(), expected.cpu().double().numpy()
    np.testing.assert_allclose(found, expected, rtol=error, atol=min(error, 1e-6), strict=True)


def equals_the_unsharded_result(device="cpu", dtypes=AXES):
    bits = []
    for number, cut in enumerate(CUTS[dist.get_world_size()]):
        for dtype in dtypes:
            x, axis = rows(getattr(torch, dtype), device), AXES[dtype]
            x = x.T.contiguous() if axis == 0 else x
            for name, keywords in CALLS:
                if name == "logprobs":
                    keywords = {"tokens": torch.tensor([0, 5, 20, 3, 2, -100, 23], device=device)}
                shard = own(x, cut, axis)
                found = getattr(sharded, name)(shard, dim=axis, check=number != 1, **keywords)
                expected = getattr(warpfold, name)(x, axis=axis, **keywords)
                assert type(found) is type(expected)
                if name in SOFTMAXES:
                    expected = own(expected, cut, axis)
                else:
                    bits += [part.cpu().view(torch.uint8).tolist() for part in as_tuple(found)]
                for pair in zip(as_tuple(found), as_tuple(expected), strict=True):
                    assert_close(*pair, exactly=name in (*EXACT, "topk"))
    everyone = [None] * dist.get_world_size()
    dist.all_gather_object(everyone, bits)
    assert all(theirs == bits for theirs in everyone)


def agrees_with_pytorch_on_large_logits():
    x = 1e4 + torch.randn(3, LENGTH, generator=torch.Generator().manual_seed(1))
    assert_close(sharded.softmax(own(x)), own(x.double().softmax(-1).float()))
    assert_close(sharded.var(own(x)), x.double().var(-1, correction=0).float())
    assert sharded.argmax(own(x[0])) == x[0].argmax()
    assert sharded.mean(own(x[:0])).shape == (0,)


def argmax_sends_at_most_16_bytes_a_row():
    def sent(shard, **keywords):
        # All collectives and sends of torch.distributed go through a method of the group.
        group = dist.group.WORLD
        before = group._get_sequence_number_for_group()
        with mock.patch.object(dist, "all_gather", wraps=dist.all_gather) as gather:
            sharded.argmax(shard, **keywords)
        assert group._get_sequence_number_for_group() - before == gather.call_count
        return [call.args[1].nbytes for call in gather.call_args_list]

    for dtype in (torch.bfloat16, torch.float64):
        shard = torch.ones(100, 1000, dtype=dtype)
        header, states = sent(shard)
        assert header == HEADER_BYTES
        assert states - COUNT_BYTES <= 16 * 100
        assert sent(shard, check=False) == [states]


def disagreement_raises_on_every_rank():
    x = torch.ones(3, 4)
    tokens = torch.tensor([0, 1, 2])
    for usual, odd, words in [
        (lambda: sharded.sum(x), lambda: sharded.sum(x[:2]), r"float32\[2, \*\]"),
        (lambda: sharded.sum(x), lambda: sharded.sum(x.double()), "float64"),
        (lambda: sharded.sum(x), lambda: sharded.argmax(x), "argmax"),
        (lambda: sharded.sum(x), lambda: sharded.sum(x, 0), r"\[\*, 4\]"),
        (lambda: sharded.topk(x, 2), lambda: sharded.topk(x, 3), "k=3"),
        (lambda: sharded.logprobs(x, tokens), lambda: sharded.logprobs(x, tokens + 1), "tokens"),
    ]:
        with pytest.raises(warpfold.ValueError, match=f"the ranks disagree.* rank 1 .*{words}"):
            (odd if dist.get_rank() == 1 else usual)()
    sharded.vector_norm(x, ord=2.0 if dist.get_rank() == 1 else 2)


def bad_input_raises_on_every_rank():
    x = torch.ones(3, 4)
    for shard, keywords, words in [
        (None, {}, "must be a torch.Tensor"),
        (x.to(torch.complex64), {}, "complex64"),
        (x.to_sparse(), {}, "to_dense"),
        (x.to("meta"), {}, "meta"),
        (x.clone().requires_grad_(), {}, "gradient"),
        (x, {"axis": 2}, "out of range"),
        (x, {"axis": None}, "the one sharded axis"),
        (x, {"dtype": torch.int8}, "cannot have type"),
        (x, {"keep": True}, "unexpected keyword"),
    ]:
        is_bad = dist.get_rank() == 1
        with pytest.raises(warpfold.Error, match=words if is_bad else f"rank 1 has bad.*{words}"):
            sharded.mean(shard, **keywords) if is_bad else sharded.mean(x)
    for check in (True, False):
        with pytest.raises(warpfold.ValueError, match="empty"):
            sharded.argmax(x[:, :0], check=check)
        with pytest.raises(warpfold.ValueError, match="k is 99"):
            sharded.topk(x, 99, check=check)


def a_failure_after_the_header_raises_on_every_rank():
    # Rounding this broadcast shard to float16 takes a copy larger than any address space.
    is_huge = dist.get_rank() == 1
    x = torch.ones(1).expand(2**52 if is_huge else 1)
    with pytest.raises(warpfold.Error, match="cannot allocate" if is_huge else "rank 1 could not"):
        sharded.sum(x, dtype=torch.float16)


def a_group_has_its_own_order():
    members = list(range(1, dist.get_world_size(), 2))
    group = dist.new_group(members)
    x = rows(torch.int16)
    if dist.get_rank() in members:
        assert torch.equal(sharded.argmin(own(x, group=group), group=group), x.argmin(-1))
    else:
        with pytest.raises(warpfold.ValueError, match="not in the group"):
            sharded.argmin(x, group=group)


def start(backend, store, rank, ranks):
    timeout = datetime.timedelta(seconds=90)
    dist.init_process_group(backend, f"file://{store}", timeout, world_size=ranks, rank=rank)


def gloo_rank(store, rank, ranks):
    with pytest.raises(warpfold.ValueError, match="init_process_group"):
        sharded.sum(torch.ones(1))
    start("gloo", store, rank, ranks)
    # The errors come first, to show that they leave the group in step.
    disagreement_raises_on_every_rank()
    bad_input_raises_on_every_rank()
    a_failure_after_the_header_raises_on_every_rank()
    a_group_has_its_own_order()
    argmax_sends_at_most_16_bytes_a_row()
    agrees_with_pytorch_on_large_logits()
    equals_the_unsharded_result()
    dist.destroy_process_group()


def run_gloo(store, ranks):
    """The ranks' exit statuses. They are forked, so that PyTorch is imported only once."""
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=gloo_rank, args=(store, rank, ranks)) for rank in range(ranks)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def run_nccl(store, dtype):
    start("nccl", store, 0, 1)
    # A rank with no tensor has no device either, and must still send its header.
    with pytest.raises(warpfold.TypeError, match="must be a torch"):
        sharded.sum(None)
    equals_the_unsharded_result("cuda", [dtype])
    dist.destroy_process_group()
