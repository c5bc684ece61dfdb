"""The functions of warpfold.torch, against PyTorch's."""

import math

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.autograd import forward_ad  # noqa: E402

import warpfold.torch  # noqa: E402
from warpfold.torch._operators import OPERATORS  # noqa: E402

# A function's name, and its arguments after a tensor of shape (3, 4).
DIFFERENTIABLE = [
    *[(name, ()) for name in ("max", "min", "prod", "sum")],
    *[(name, (1,)) for name in ("max", "amin", "nansum", "nanmean", "prod", "std", "logsumexp")],
    *[(name, (0, True)) for name in ("min", "amax", "mean")],
    *[(name, (0, False, True)) for name in ("var", "var_mean")],
    *[(name, (0,)) for name in ("softmax", "log_softmax", "sort")],
    *[("vector_norm", (order, 1)) for order in (1, 2, 3.5, 0.5, -1, math.inf)],
    ("aminmax", ()),
    ("topk", (2,)),
]
CALLS = [
    *DIFFERENTIABLE,
    *[(name, (1,)) for name in ("argmax", "argmin", "argsort", "all", "any", "count_nonzero")],
]


def pytorchs(name):
    return getattr(torch.linalg if name == "vector_norm" else torch, name)


def ours(name):
    return getattr(warpfold.torch, name)


def normal(*shape, device="cpu", dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).to(device, dtype)


def outputs(result):
    return (result,) if isinstance(result, torch.Tensor) else tuple(result)


def gradient(results, x):
    total = sum((n + 1) * each.sum() for n, each in enumerate(results) if each.requires_grad)
    return torch.autograd.grad(total, x)[0]


@pytest.mark.parametrize(("name", "arguments"), DIFFERENTIABLE, ids=str)
def test_first_and_second_derivatives(name, arguments, device):
    x = normal(3, 4, device=device).requires_grad_()

    def function(x):
        return tuple(each for each in outputs(ours(name)(x, *arguments)) if each.requires_grad)

    assert torch.autograd.gradcheck(function, x)
    assert torch.autograd.gradgradcheck(function, x, fast_mode=True)


@pytest.mark.parametrize(("name", "arguments"), DIFFERENTIABLE, ids=str)
def test_ties_zeros_and_nan_get_pytorchs_gradient(name, arguments, device):
    rows = [[3.0, -3, 3, -3], [0, 0, 0, 0], [3, 0, -3, 1]]
    if name == "topk":  # PyTorch's choice among ties at the cut varies.
        rows[1] = [0, 1, 1, 0]
    # Not every PyTorch has a derivative of aminmax.
    reference = (lambda x: (x.amin(), x.amax())) if name == "aminmax" else pytorchs(name)
    keywords = {}
    if name == "sort":
        arguments, keywords = (), {"dim": 0, "stable": True}
    # For a product of zeros and NaN, eager and compiled PyTorch themselves disagree.
    for last in (1,) if name == "prod" else (1, math.nan):
        x = torch.tensor(rows, device=device)
        x[-1, -1] = last
        x.requires_grad_()
        actual, expected = (
            gradient(outputs(function(x, *arguments, **keywords)), x)
            for function in (ours(name), reference)
        )
        if name == "vector_norm" and math.isnan(last):  # What a zero gets beside NaN is arbitrary.
            actual, expected = actual[x != 0], expected[x != 0]
        torch.testing.assert_close(actual, expected, equal_nan=True)


def test_results_lie_in_memory_as_pytorchs_do(device):
    for x in (
        normal(5, 4, 3, device=device).permute(2, 0, 1),
        normal(4, 6, device=device).t()[::2],
    ):
        for name, arguments in CALLS:
            expected = outputs(pytorchs(name)(x, *arguments))
            with warpfold.torch.enable(always=True):
                found = [outputs(find(name)(x, *arguments)) for find in (ours, pytorchs)]
            for results in found:
                for actual, theirs in zip(results, expected, strict=True):
                    assert actual.squeeze().stride() == theirs.squeeze().stride(), name


def test_a_sum_does_not_keep_its_input_for_the_gradient():
    leaf = normal(3).requires_grad_()
    x = leaf * 1
    total = warpfold.torch.sum(x)
    x.zero_()
    assert torch.autograd.grad(total, leaf)[0].tolist() == [1, 1, 1]


def operator_calls(x):
    """The operators that CALLS reach, each with its arguments."""
    found = {}

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
            found.setdefault(operator, arguments[1:])
            return operator(*arguments)

    with Recorder():
        for name, arguments in CALLS:
            ours(name)(x, *arguments)
    assert set(found) == {known.overload for known in OPERATORS.values()}
    return found


@pytest.mark.parametrize("trace_all", [False, pytest.param(True, marks=pytest.mark.large)])
def test_opcheck(device, trace_all):
    x = normal(4, 3, device=device).t().requires_grad_()
    for operator, arguments in operator_calls(x.detach()).items():
        checks = ["test_schema", "test_autograd_registration", "test_faketensor"]
        if trace_all or operator is torch.ops.warpfold.max_dim.default:
            checks.append("test_aot_dispatch_dynamic")
        report = torch.library.opcheck(operator, (x, *arguments), test_utils=checks)
        assert report == dict.fromkeys(checks, "SUCCESS")


@pytest.mark.parametrize(
    ("backend", "dynamic"),
    [("eager", False), pytest.param("inductor", True, marks=pytest.mark.large)],
)
def test_every_function_compiles_into_one_graph(backend, dynamic, device):
    calls = [(ours(name), arguments) for name, arguments in CALLS]

    def everything(x):
        results = [each for function, more in calls for each in outputs(function(x, *more))]
        return [*results, warpfold.torch.topk(x, k=1, axis=0).values]

    compiled = torch.compile(everything, fullgraph=True, backend=backend, dynamic=dynamic)
    for rows in (3, 5) if dynamic else (3,):
        x = normal(4, rows, device=device).t().requires_grad_()
        actual, expected = compiled(x), everything(x)
        torch.testing.assert_close(actual, expected)
        torch.testing.assert_close(gradient(actual, x), gradient(expected, x))


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.large), pytest.param("cuda", marks=pytest.mark.cuda)],
    indirect=True,
)
def test_inductor_mixes_the_operators_with_its_own_kernels(device):
    def sample(module, x):
        return module.topk(module.softmax(x * 2, -1), 3).values.log() + module.mean(x)

    x = normal(4, 64, device=device, dtype=torch.float32).requires_grad_()
    actual, expected = torch.compile(sample, fullgraph=True)(warpfold.torch, x), sample(torch, x)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(gradient([actual], x), gradient([expected], x))


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("sum", (), {"axis": [0, np.int64(1)], "keepdims": True}),
        ("sum", ((),), {"dtype": torch.uint8}),
        ("sum", (torch.Size([1]),), {"dtype": torch.int8}),
        ("var", (False,), {}),
        ("std", (1, False, True), {}),
        ("var_mean", (), {"dim": 0, "correction": np.float32(0.5)}),
        ("max", (torch.zeros(4),), {}),
        ("min", (), {"other": torch.zeros(4)}),
        ("all", ((),), {}),
        ("softmax", (0, torch.float16), {}),
        ("topk", (torch.tensor(2),), {"largest": False}),
    ],
    ids=str,
)
def test_pytorchs_other_spellings(name, arguments, keywords):
    x = normal(3, 4, dtype=torch.float32) * 4
    actual, expected = (find(name)(x, *arguments, **keywords) for find in (ours, pytorchs))
    assert type(actual) is type(expected)
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("sum", (2,), {}),
        ("sum", ((1, -1),), {}),
        ("sum", (1.0,), {}),
        ("sum", (0, 1), {}),
        ("sum", (), {"dtype": "float32"}),
        ("mean", (), {"dtype": torch.int32}),
        ("argmax", (True,), {}),
        ("argmax", ((0, 1),), {}),
        ("prod", ((0, 1),), {}),
        ("max", (), {"keepdim": True}),
        ("var", (0, True), {"correction": 1}),
        ("vector_norm", (), {"dtype": torch.float16}),
        ("vector_norm", ("fro",), {}),
        ("vector_norm", (2j,), {}),
        ("amax", ((0,) * 65,), {}),
        ("logsumexp", ((),), {}),
        ("softmax", (1.0,), {}),
        ("softmax", (0, torch.int32), {}),
        ("topk", (5,), {}),
        ("topk", (-1,), {}),
        ("sort", (-3,), {}),
    ],
    ids=str,
)
@pytest.mark.parametrize("requires_grad", [False, True])
def test_bad_arguments_raise_pytorchs_exception(name, arguments, keywords, requires_grad):
    x = normal(3, 4).requires_grad_(requires_grad)
    with pytest.raises((TypeError, IndexError, RuntimeError)) as expected:
        pytorchs(name)(x, *arguments, **keywords)
    with pytest.raises(expected.type):
        ours(name)(x, *arguments, **keywords)


def test_out_is_filled_resized_or_left_to_pytorch(device):
    x = normal(3, 4, device=device)
    values, indices = x.new_empty(0), x.new_empty(3, 2, dtype=torch.int64)[:, 0]
    with warpfold.torch.enable() as scope:
        result = warpfold.torch.max(x, 1, out=(values, indices))
    assert scope.counts == ({}, {})
    assert result.values is values and result.indices is indices
    torch.testing.assert_close(result, x.max(1))
    narrow = x.new_empty(4, dtype=torch.float32)
    torch.testing.assert_close(warpfold.torch.sum(x, 0, out=narrow), x.float().sum(0))
    with pytest.raises(RuntimeError, match="automatic differentiation"):
        warpfold.torch.sum(x.requires_grad_(), 1, out=values)


def test_autocast_chooses_pytorchs_types(device):
    x = normal(3, 4, device=device, dtype=torch.bfloat16)
    with torch.autocast(device, torch.bfloat16):
        for name, arguments in CALLS:
            actual, expected = (outputs(find(name)(x, *arguments)) for find in (ours, pytorchs))
            assert actual[0].dtype == expected[0].dtype, name


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_float16_is_normalized_into_float32(name, device):
    # On a GPU PyTorch leaves this cast to the kernel.
    x = normal(3, 4, device=device, dtype=torch.float16).requires_grad_()

    def run(function):
        result = function(x, 1, dtype=torch.float32)
        return result, gradient([result[:, 0]], x)

    expected = run(pytorchs(name))
    torch.testing.assert_close(run(ours(name)), expected)
    with warpfold.torch.enable() as scope:
        torch.testing.assert_close(run(pytorchs(name)), expected)
    assert scope.counts.taken[name] == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda x: x.to_sparse(), r"sparse_coo.*to_dense"),
        (lambda x: x.to_sparse_csr(), r"sparse_csr.*to_dense"),
        (lambda x: x.to(torch.complex64), r"complex64.*enable"),
        (lambda x: x.to(torch.float8_e4m3fn), "float8"),
        (lambda x: x.to("meta"), "meta tensor"),
        (lambda x: torch.nested.nested_tensor(list(x)), "nested"),
        (lambda x: x.numpy(), r"must be a Tensor.*warpfold\.sum"),
    ],
)
def test_an_unsupported_tensor_is_refused_by_name(make, words):
    with pytest.raises(TypeError, match=f"sum: .*{words}"):
        warpfold.torch.sum(make(torch.ones(2, 3)), 1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_transform_never_loses_its_derivative_silently():
    x = normal(3, 4)
    with pytest.raises(TypeError, match=r"torch\.func.*enable"):
        torch.func.vmap(warpfold.torch.sum)(x)
    with forward_ad.dual_level(), pytest.raises(TypeError, match="forward-mode"):
        warpfold.torch.sum(forward_ad.make_dual(x, x))


def test_a_subclass_comes_back_as_itself():
    class Tagged(torch.Tensor):
        pass

    result = warpfold.torch.sum(torch.ones(2, 3).as_subclass(Tagged), 1)
    assert type(result) is Tagged and result.tolist() == [3, 3]
