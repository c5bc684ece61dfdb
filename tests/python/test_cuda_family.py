"""The statistics, softmax, top-k and the sorts on a GPU, against PyTorch in float64 on the CPU."""

import pytest
from python_support import run_python

import warpfold

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU"),
]

# Short rows, a misaligned vocabulary, and a strided axis.
LAYOUTS = pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [((300, 33), -1, "float32"), ((5, 50257), -1, "bfloat16"), ((1000, 130), 0, "float32")],
)


def sample(shape, dtype="float32"):
    """A tensor on the GPU, and the same values as float64 on the CPU."""
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(getattr(torch, dtype))
    return x.cuda(), x.double()


def assert_close(actual, expected, dtype, atol=1e-5):
    assert (actual.device.type, actual.dtype) == ("cuda", dtype)
    rtol = 2**-7 if dtype == torch.bfloat16 else 1e-5
    torch.testing.assert_close(actual.cpu().double(), expected, rtol=rtol, atol=atol)


def assert_equal(actual, expected):
    assert actual.is_cuda
    torch.testing.assert_close(
        actual.cpu().double(), expected.double(), rtol=0, atol=0, equal_nan=True
    )


@LAYOUTS
def test_statistics(shape, axis, dtype):
    x, wide = sample(shape, dtype)
    variance, mean = warpfold.var_mean(x, axis, correction=1)
    assert_close(variance, wide.var(axis), x.dtype)
    assert_close(mean, wide.mean(axis), x.dtype)
    assert_close(warpfold.vector_norm(x, axis), wide.norm(2, axis), x.dtype)
    assert_close(warpfold.logsumexp(x, axis), wide.logsumexp(axis), x.dtype)
    assert_equal(warpfold.aminmax(x, axis).min, wide.amin(axis))
    assert_equal(warpfold.count_nonzero(x > 0, axis), (wide > 0).sum(axis))


def test_values_that_are_not_finite():
    x, wide = sample((3, 5000))
    for tensor in (x, wide):
        tensor[0, 7], tensor[1, 4999], tensor[1, 0] = torch.nan, torch.inf, torch.nan
    finite = wide[wide.isfinite()]
    found = warpfold.describe(x)
    assert [found.count.item(), found.nans.item(), found.infinities.item()] == [15000, 2, 1]
    assert_equal(found.max, finite.max())
    assert_close(found.std, finite.std(correction=0), torch.float64)
    assert_close(warpfold.nanmean(x, 1), wide.nanmean(1), x.dtype)
    assert_equal(warpfold.nanargmax(x, 1), wide.nan_to_num(-torch.inf).argmax(1))
    assert warpfold.any(x.isinf(), 1).tolist() == [False, True, False]


@LAYOUTS
def test_softmax_and_logprobs(shape, axis, dtype):
    x, wide = sample(shape, dtype)
    logs = wide.log_softmax(axis)
    assert_close(warpfold.softmax(x, axis), logs.exp(), x.dtype, atol=0)
    assert_close(warpfold.log_softmax(x, axis), logs, x.dtype)
    tokens = wide.argmin(axis)
    logprob, total, entropy = warpfold.logprobs(x, tokens.cuda(), axis)
    assert_close(logprob, logs.amin(axis), torch.float32)
    assert_close(total, wide.logsumexp(axis), torch.float32)
    assert_close(entropy, -(logs.exp() * logs).sum(axis), torch.float32)


@LAYOUTS
@pytest.mark.parametrize("descending", [False, True])
def test_topk_and_sort(shape, axis, dtype, descending):
    x, wide = sample(shape, dtype)
    for tensor in (x, wide):
        tensor[2, 3] = torch.nan
    expected = wide.sort(dim=axis, descending=descending, stable=True)
    found = warpfold.sort_with_index(x, axis, descending=descending)
    best = warpfold.topk(x, 20, axis, largest=descending)
    for whole, first, reference in zip(found, best, expected, strict=True):
        assert_equal(whole, reference)
        assert_equal(first, reference.narrow(axis, 0, 20))


def test_sorting_a_flattened_view():
    x, wide = sample((40, 30))
    assert_equal(warpfold.argsort(x.T, None), wide.T.flatten().argsort(stable=True))


def test_strided_narrow_lengths_on_another_stream():
    x, wide = sample((4, 3000))
    lengths = torch.tensor([3, 3000, 1025, 17])
    beyond = torch.arange(3000) >= lengths[:, None]
    x[beyond.cuda()] = torch.nan
    strided = lengths.repeat_interleave(2).to("cuda", torch.int16)[::2]
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    weights = warpfold.softmax(x, lengths=strided, stream=stream)
    best = warpfold.topk(x, 3, lengths=strided, stream=stream)
    total = warpfold.logsumexp(x, -1, lengths=strided, stream=stream)
    stream.synchronize()
    masked = wide.masked_fill(beyond, -torch.inf)
    assert_close(weights, masked.softmax(-1), x.dtype, atol=0)
    assert_equal(best.indices, masked.topk(3).indices)
    assert_close(total, masked.logsumexp(-1), x.dtype)


def test_numbers_out_of_range_or_on_the_cpu():
    x = torch.ones(2, 8, device="cuda")
    wild = torch.tensor([-100, 2**40], device="cuda")
    assert warpfold.sum(x, -1, lengths=wild).tolist() == [0, 8]
    assert warpfold.logprobs(x, wild).logprob.isnan().tolist() == [True, True]
    with pytest.raises(warpfold.ValueError, match="one device"):
        warpfold.logprobs(x, [0, 1])


def test_first_calls_are_captured_with_a_cold_cache(tmp_path):
    source = """
        import torch, warpfold
        x = torch.zeros(4, 131072, device="cuda")
        tokens = torch.arange(4, dtype=torch.int16, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            values, indices = warpfold.topk(x, 50)
            logprob = warpfold.logprobs(x, tokens).logprob
        for seed in range(3):
            fresh = torch.randn(x.shape, generator=torch.Generator().manual_seed(seed))
            x.copy_(fresh)
            graph.replay()
            expected = fresh.sort(dim=-1, descending=True, stable=True)
            assert torch.equal(values.cpu(), expected.values[:, :50])
            assert torch.equal(indices.cpu(), expected.indices[:, :50])
            chosen = fresh.double().log_softmax(-1).diagonal()
            torch.testing.assert_close(logprob.cpu().double(), chosen, rtol=1e-5, atol=0)
        print("replayed")
    """
    assert run_python(source, WARPFOLD_CACHE_DIR=str(tmp_path)) == "replayed"
