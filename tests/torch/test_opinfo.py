"""PyTorch's own samples and error inputs, under `enable` and in direct calls.

The reference is PyTorch without the override. Every sample is compared. These are the only ones
that warpfold's kernels need not serve; each of the others is counted.

| Left to PyTorch                   | Why                                                     |
| A tensor with no axis or element  | There is nothing to reduce                              |
| A variance with no freedom left   | PyTorch warns                                           |
| A sum or mean to a complex type   | warpfold has no complex types                           |
| `_safe_softmax` of integers       | Only attention calls it, and with floats                |

Not sampled: complex input, for the same reason, and `max` and `min` of two tensors, which are no
reductions. No error input is left out.
"""

import functools
import warnings

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("expecttest", reason="PyTorch's OpInfo needs the expecttest package")

import warpfold.torch  # noqa: E402

SAFE_SOFTMAX = "torch.ops.aten._safe_softmax.default"
NAMES = """
    all amax amin aminmax any argmax argmin argsort count_nonzero linalg.vector_norm log_softmax
    logsumexp max mean min nanmean nansum prod softmax sort std sum topk var var_mean
""".split()  # noqa: SIM905
WITH_ERROR_INPUTS = ["amax", "amin", "aminmax", "mean"]
DTYPES = "float32 bfloat16 uint8 int64 bool float64 float16 int32 int16 int8".split()  # noqa: SIM905


@functools.cache
def entries(name):
    # This import takes many seconds, so collecting the tests does without it.
    from torch.testing._internal.common_methods_invocations import op_db

    found = [info for info in op_db if info.name == name and info.variant_test_name != "binary"]
    if not found:
        pytest.skip(f"this PyTorch has no OpInfo for {name}")
    return found


def direct(name):
    return getattr(warpfold.torch, name.removeprefix("linalg."))


def run(function, sample, x=None, **keywords):
    """The outputs, and whether the call warned."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        x = sample.input if x is None else x
        return function(x, *sample.args, **sample.kwargs, **keywords), bool(caught)


def outputs(result):
    return (result,) if isinstance(result, torch.Tensor) else tuple(result)


def is_ours(name, sample, warned):
    x, dtype = sample.input, sample.kwargs.get("dtype")
    return not (
        x.ndim == 0
        or x.numel() == 0
        or warned
        or (dtype is not None and dtype.is_complex)
        or (name == SAFE_SOFTMAX and not x.is_floating_point())
    )


def assert_agree(name, sample, actual, expected):
    assert type(actual) is type(expected)
    for number, (ours, theirs) in enumerate(zip(outputs(actual), outputs(expected), strict=True)):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), sample
        if theirs.numel() > 1 and theirs.is_contiguous() != ours.is_contiguous():
            pytest.fail(f"strides {ours.stride()}, not {theirs.stride()}, for {sample}")
        if name in ("topk", "sort", "argsort") and number == len(outputs(actual)) - 1:
            dim = sample.kwargs.get("dim", [*sample.args, -1, -1][name == "topk"])
            if not sample.kwargs.get("stable") and ours.ndim:  # PyTorch may order ties in any way.
                ours, theirs = sample.input.gather(dim, ours), sample.input.gather(dim, theirs)
        if name == "topk" and sample.args[3:] == (False,):
            ours, theirs = ours.sort(sample.args[1]).values, theirs.sort(sample.args[1]).values
        # PyTorch rounds to 16 bits on the way through several of these.
        loose = {"rtol": 4 * torch.finfo(ours.dtype).eps, "atol": 0.02} if is_half(ours) else {}
        if ours.is_cuda and ours.dtype == torch.float32:  # Its own rounding varies with the card.
            loose = {"rtol": 1e-5, "atol": 1e-5}
        if name in ("topk", "sort", "max", "min", "amax", "amin", "aminmax"):
            loose = {"rtol": 0, "atol": 0}
        torch.testing.assert_close(
            ours, theirs, equal_nan=True, **loose, msg=f"{{}}\n{sample}".format
        )


def is_half(x):
    return x.is_floating_point() and x.itemsize == 2


def check_samples(name, device, dtype, reference_inputs=False):
    cases = []
    for info in entries(name):
        if info.supports_dtype(dtype, device):
            make = info.reference_inputs if reference_inputs else info.sample_inputs
            samples = list(make(device, dtype))
            samples += [each.noncontiguous() for each in samples if reference_inputs]
            cases += [(info, sample, *run(info.op, sample)) for sample in samples]
    served = 0
    for function in ["own"] if name == SAFE_SOFTMAX else ["own", direct(name)]:
        with warpfold.torch.enable(always=True) as scope:
            results = []
            for info, sample, _, warned in cases:
                before = scope.counts
                results.append(run(info.op if function == "own" else function, sample)[0])
                taken, passed = (now - then for now, then in zip(scope.counts, before, strict=True))
                if is_ours(name, sample, warned):
                    # A direct call that fell back on PyTorch would be counted too.
                    assert (bool(taken), bool(passed)) == (function == "own", False), sample
                    served += 1
        for result, (_, sample, expected, _) in zip(results, cases, strict=True):
            assert_agree(name, sample, result, expected)
    return served


@pytest.mark.parametrize("name", [*NAMES, SAFE_SOFTMAX])
def test_samples(name, device, record_property):
    # uint8 has result types of its own, and the sorts have far more samples than the others.
    other = torch.uint8 if name in ("all", "any", "sum", "prod", "logsumexp") else torch.bfloat16
    dtypes = [torch.float32] if "sort" in name else [torch.float32, other]
    served = sum(check_samples(name, device, dtype) for dtype in dtypes)
    record_property("served", served)
    assert served >= 8


@pytest.mark.large
@pytest.mark.parametrize("name", [*NAMES, SAFE_SOFTMAX])
def test_reference_inputs_of_every_type_and_with_gaps(name, device):
    served = sum(check_samples(name, device, getattr(torch, dtype), True) for dtype in DTYPES)
    assert served >= 32


@pytest.mark.parametrize("name", NAMES)
def test_a_type_that_pytorch_refuses_raises_its_error(name, device):
    for info in entries(name):
        sample = next(each for each in info.sample_inputs(device, torch.float32) if each.input.ndim)
        for dtype in (torch.bool, torch.int32, torch.float32):
            x = sample.input.to(dtype)
            if info.supports_dtype(dtype, device):
                assert run(direct(name), sample, x)[0] is not None
                continue
            with pytest.raises(RuntimeError) as expected:
                run(info.op, sample, x)
            with pytest.raises(expected.type):
                run(direct(name), sample, x)
            with warpfold.torch.enable(always=True), pytest.raises(expected.type):
                run(info.op, sample, x)


def test_no_error_inputs_are_overlooked():
    found = [name for name in NAMES if any(info.error_inputs_func for info in entries(name))]
    assert set(found) <= set(WITH_ERROR_INPUTS)


@pytest.mark.parametrize("name", WITH_ERROR_INPUTS)
def test_error_inputs(name, device):
    (info,) = entries(name)
    errors = list(info.error_inputs(device))
    assert errors
    with warpfold.torch.enable(always=True):
        for error in errors:
            with pytest.raises(error.error_type, match=error.error_regex or None):
                run(info.op, error.sample_input)
    for error in errors:
        with pytest.raises(error.error_type, match=error.error_regex or None):
            run(direct(name), error.sample_input)


def gradient(function, sample):
    x = sample.input.detach().requires_grad_()
    results = [each for each in outputs(run(function, sample, x)[0]) if each.requires_grad]
    weights = [
        torch.arange(1.0 + number, 1.0 + number + each.numel()).view(each.shape).to(each)
        for number, each in enumerate(results)
    ]
    return torch.autograd.grad(results, x, weights, materialize_grads=True)[0] if results else None


@pytest.mark.large
@pytest.mark.parametrize("name", NAMES)
def test_gradients_equal_pytorchs(name, device):
    for info in entries(name):
        if name == "aminmax" and not info.supports_autograd:
            pytest.skip("this PyTorch has no derivative of aminmax")
        samples = list(info.sample_inputs(device, torch.float64))
        if name == "sort":  # Without `stable`, the order of ties decides the gradient.
            samples = [each for each in samples if each.kwargs.get("stable")]
        if name == "topk":
            samples = [each for each in samples if each.args[3:] != (False,)]
        expected = [gradient(info.op, sample) for sample in samples]
        actual = [gradient(direct(name), sample) for sample in samples]
        with warpfold.torch.enable(always=True):
            overridden = [gradient(info.op, sample) for sample in samples]
        assert samples
        for sample, theirs, *both in zip(samples, expected, actual, overridden, strict=True):
            torch.testing.assert_close(
                both, [theirs] * 2, equal_nan=True, msg=f"{{}}\n{sample}".format
            )
