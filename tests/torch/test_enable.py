"""`enable`: what it takes, what it passes on, and how it ends."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

torch = pytest.importorskip("torch")

from torch.nn import functional  # noqa: E402

import warpfold.torch  # noqa: E402
from warpfold.torch import _override, enable  # noqa: E402

on_a_gpu = pytest.mark.parametrize(
    "device", [pytest.param("cuda", marks=pytest.mark.cuda)], indirect=True
)


def normal(*shape, device="cpu", dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).to(device, dtype)


def runs_on_warpfold():
    """PyTorch's own mean overflows here."""
    return torch.tensor([3e38, 3e38]).mean().isfinite().item()


def test_importing_warpfold_leaves_pytorch_out():
    source = "import sys, warpfold; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", source], check=True, timeout=60)


def test_methods_functions_and_modules_are_taken_and_counted(device):
    x = normal(4, 64, device=device)
    labels = torch.arange(4, device=device)

    def work():
        return (
            x.argmax(-1),
            torch.topk(x, 3),
            functional.softmax(x, -1),
            functional.normalize(x),
            torch.nn.CrossEntropyLoss()(x, labels),
        )

    expected = work()
    with enable() as scope:
        actual = work()
    work()
    torch.testing.assert_close(actual, expected)
    names = ["argmax", "topk", "softmax", "linalg_vector_norm", "log_softmax"]
    assert scope.counts == (dict.fromkeys(names, 1), {})


def test_it_is_undone_to_the_last_registration():
    def registrations():
        return torch._C._dispatch_dump("aten::mean.dim"), torch._C._dispatch_dump("aten::topk")

    before = registrations()
    enable()
    enable(always=True)
    assert warpfold.torch.is_enabled() and runs_on_warpfold() and registrations() != before
    warpfold.torch.disable()
    assert not warpfold.torch.is_enabled() and not runs_on_warpfold()
    assert registrations() == before


def test_scopes_nest_overlap_and_end_on_an_exception():
    outer = enable()
    with pytest.raises(ZeroDivisionError), enable() as inner:
        _ = runs_on_warpfold() / 0
    assert runs_on_warpfold()
    late = enable()
    outer.close()
    outer.close()
    assert runs_on_warpfold()
    late.close()
    assert not runs_on_warpfold()
    assert [scope.counts.taken["mean"] for scope in (outer, inner, late)] == [2, 1, 1]
    with pytest.raises(RuntimeError, match="closed"), outer:
        pass


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "dim", "taken"),
    [
        ("sum", "float32", (64, 256), 1, True),
        ("sum", "float32", (65, 256), 1, False),
        ("sum", "float32", (2048, 16), -1, True),
        ("sum", "float32", (16, 2048), 0, False),
        ("sum", "float64", (4096, 7), 1, True),
        ("sum", "float64", (4096, 8), 1, False),
        ("linalg_vector_norm", "float32", (2048, 15), 1, True),
        ("linalg_vector_norm", "float32", (2048, 16), 1, False),
        ("sum", "bfloat16", (65, 256), 1, True),
        ("sum", "bfloat16", (256, 128), 0, False),
        ("mean", "float16", (256, 128), 0, True),
        ("mean", "float16", (2, 16384), 0, False),
        ("nansum", "float16", (65, 256), 1, False),
        ("prod", "float32", (2048, 16), 1, False),
        ("prod", "int64", (65, 256), 1, True),
        ("amax", "float32", (65, 256), 1, False),
        ("amax", "float32", (2048, 16), 0, True),
        ("amax", "bfloat16", (65, 256), 1, True),
        ("any", "uint8", (65, 256), 1, False),
        ("any", "bool", (65, 256), 1, True),
        ("softmax", "float32", (65, 256), 1, True),
        ("softmax", "float32", (128, 256), 1, False),
        ("softmax", "float32", (512, 256), 1, True),
        ("softmax", "float64", (65, 256), 1, False),
        ("softmax", "float32", (256, 65), 1, False),
        ("softmax", "bfloat16", (256, 65), 1, True),
        ("softmax", "float32", (65, 256), 0, True),
        ("log_softmax", "float32", (65, 256), 0, False),
        ("log_softmax", "float32", (64, 512), 0, True),
        ("log_softmax", "float32", (8, 4096), 0, False),
        ("log_softmax", "float32", (64, 65, 4), 1, True),
    ],
)
def test_the_cpu_passes_on_what_pytorch_does_as_fast(name, dtype, shape, dim, taken):
    x = (normal(*shape) > 0).to(getattr(torch, dtype))
    function = getattr(torch._C._linalg if "linalg" in name else torch, name)
    expected = function(x, dim=dim)
    for always in (False, True):
        with enable(always=always) as scope:
            actual = function(x, dim=dim)
        assert scope.counts == (({name: 1}, {}) if taken or always else ({}, {name: 1}))
        torch.testing.assert_close(actual, expected)


def passed_on(x):
    """A call of each operator that has a rule, on the side of it where PyTorch is as fast."""
    bits = (x > 0).to(torch.uint8)
    return [
        *(getattr(x, name)() for name in ("sum", "mean", "nansum", "prod", "max", "min", "amax")),
        *(getattr(x, name)(1, True) for name in ("sum", "mean", "nansum", "prod", "amax", "amin")),
        *(test(*dim) for test in (bits.all, bits.any) for dim in ([], [0], [(0, 1)])),
        x.sum((0,), dtype=x.dtype),
        x.prod(0, dtype=torch.float32),
        x.nansum(0, dtype=torch.float32),
        torch.linalg.vector_norm(x, 1, 0, dtype=torch.float64),
        x.softmax(0),
        x.log_softmax(1),
    ]


class Tagged(torch.Tensor):
    pass


class Forwarding(torch.utils._python_dispatch.TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        return operator(*arguments, **keywords or {})


@pytest.mark.parametrize("kind", [torch.Tensor, Tagged])
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode, Forwarding])
def test_a_call_that_is_passed_on_gives_pytorchs_own_bits(kind, mode):
    x = (1 + normal(200, 100, dtype=torch.float64) / 1000).t().as_subclass(kind).requires_grad_()

    def work():
        with mode():
            return passed_on(x)

    expected = work()
    with enable() as scope:
        actual = work()
    assert not scope.counts.taken and scope.counts.passed.total() >= len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (type(ours), ours.requires_grad) == (type(theirs), theirs.requires_grad)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, check_stride=True)


def test_a_rule_passes_a_call_on_by_out_which_releases_the_gil(monkeypatch):
    kept, make = [], _override.make_kernel

    def watched(name, fallback, **options):
        return make(name, lambda *x, **more: kept.append(name) or fallback(*x, **more), **options)

    monkeypatch.setattr(_override, "make_kernel", watched)
    with enable():
        passed_on(normal(100, 200, dtype=torch.float64).requires_grad_())
    assert kept == ["prod"]


@pytest.mark.skipif(torch.__version__ < "2.10", reason="helpers in Python describe its tensors")
def test_no_python_code_runs_in_a_call(device):
    x, frames = normal(200, 100, device=device), []
    complex_x = x.to(torch.complex64)

    def work():
        return x.argmax(1), x.var(0, correction=2), x.t().sort(), x.sum(1), complex_x.sum(1)

    with enable() as scope:
        work()
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code))
        try:
            work()
        finally:
            sys.setprofile(None)
    assert frames == [work.__code__] and scope.counts.taken["var"] == 2


def test_a_rule_leaves_a_bad_axis_for_pytorch_to_report():
    with enable():
        for name in ("sum", "amax", "prod", "softmax", "mean"):
            with pytest.raises(IndexError, match="Dimension out of range"):
                getattr(normal(200, 200), name)(2)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_unsupported_tensors_go_to_pytorch(device):
    x = normal(3, 4, device=device)

    def work():
        return (
            x.to(torch.complex64).sum(1),
            x.to_sparse().sum(1).to_dense(),
            x.to("meta").argmax(1).shape,
            x[:0].sum(0),
            torch._neg_view(x).amax(1),
        )

    expected = work()
    with enable(always=True) as scope:
        torch.testing.assert_close(work(), expected)
    assert scope.counts.passed["sum"] == 2 and "argmax" not in scope.counts.taken


def test_invariant_gives_a_row_the_same_bits_in_any_batch(device):
    x = normal(33, 5000, device=device)
    with enable(invariant=True) as scope, enable():
        for name in ("sum", "mean", "var", "logsumexp", "softmax"):
            keywords = {"correction": 1} if name == "var" else {}
            expected = getattr(warpfold, name)(x, 1, invariant=True, **keywords)
            for function in (getattr(torch, name), getattr(warpfold.torch, name)):
                assert torch.equal(function(x, 1), expected)
                assert torch.equal(function(x[7:8], 1), expected[7:8])
                assert torch.equal(function(x.t().contiguous(), 0).t(), expected)
    assert not scope.counts.passed


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_transforms_and_inference_mode_work_above_it(device):
    x = normal(3, 4, device=device)

    def loss(x):
        return x.logsumexp(-1).sum() + x.sort(-1).values[..., 0].sum()

    def work():
        with torch.inference_mode():
            inferred = loss(x.t())
        jvp = torch.func.jvp(loss, (x,), (x,))
        return inferred, jvp, torch.func.vmap(torch.func.grad(loss))(x)

    expected = work()
    with enable() as scope:
        torch.testing.assert_close(work(), expected)
    assert scope.counts.taken["logsumexp"] == 3


def test_dynamo_compiles_the_callers_code_and_never_the_kernels():
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    @torch.compiler.disable(recursive=False)
    def eager(x):
        return x.sum(0, dtype=torch.int32)

    @torch.compile(backend=backend)
    def function(x):
        return eager(x.softmax(1) * 8)

    x = normal(3, 4)
    with enable() as scope:
        actual = function(x)
    assert torch.equal(actual, eager(x.softmax(1) * 8))
    assert len(graphs) == 1 and scope.counts.taken == {"softmax": 1, "sum": 1}


def test_threads_are_counted_and_survive_switching():
    x = normal(8, 64)
    expected = x.argmax(1)

    def work(calls):
        return all(torch.equal(x.argmax(1), expected) for _ in range(calls))

    def work_until(stop):
        while work(10):
            if stop.is_set():
                return True
        return False

    with ThreadPoolExecutor(3) as pool:
        with enable() as scope:
            assert all(pool.map(work, [200] * 3))
        assert scope.counts == ({"argmax": 600}, {})
        stop = threading.Event()
        workers = [pool.submit(work_until, stop) for _ in range(3)]
        try:
            for _ in range(20):
                with enable():
                    assert work(2)
        finally:
            stop.set()
        assert all(worker.result() for worker in workers)


@on_a_gpu
def test_a_call_queues_on_the_current_stream_and_does_not_wait(device):
    x, stream = normal(4, 4096, device=device), torch.cuda.Stream()
    expected = x.argmin(-1)
    with enable() as scope, torch.cuda.stream(stream):
        torch.cuda.synchronize()
        # Loading a kernel, or growing the stream's pool, may wait for the card.
        x.neg_().neg_().argmax(-1)
        torch.cuda._sleep(10**9)
        actual = x.neg_().argmax(-1)
        assert not stream.query()
    stream.synchronize()
    assert torch.equal(actual, expected) and scope.counts == ({"argmax": 2}, {})


@on_a_gpu
def test_a_cuda_graph_replays_after_the_scope_has_ended(device):
    x = normal(4, 102400, device=device)
    graph = torch.cuda.CUDAGraph()
    with enable() as scope, torch.cuda.graph(graph):
        results = x.argmax(-1), x.softmax(-1), warpfold.torch.topk(x, 5).values
    assert scope.counts.taken == {"argmax": 1, "softmax": 1}
    x.neg_()
    graph.replay()
    torch.testing.assert_close(results, (x.argmax(-1), x.softmax(-1), x.topk(5).values))
