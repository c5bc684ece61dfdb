import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from python_support import DTYPES, ROOT, assert_same, run_python, small_integers

import warpfold

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_on_a_strided_view(name):
    values = small_integers((5, 6, 7), "bool" if name == "bool" else "uint8")
    x = torch.from_numpy(values).to(getattr(torch, name)).permute(2, 0, 1)[1:, :, ::2]
    expected = values.transpose(2, 0, 1)[1:, :, ::2]
    largest, indices = warpfold.max_with_index(x, dim=1)
    assert (largest.dtype, indices.dtype) == (x.dtype, torch.int64)
    assert_same(largest.double().numpy(), expected.max(1))
    assert_same(indices.numpy(), expected.argmax(1))
    total = warpfold.sum(x, dtype=torch.float64)
    assert (type(total), total.shape, total.item()) == (torch.Tensor, (), expected.sum())


def test_empty_and_expanded_tensors():
    assert warpfold.sum(torch.empty(2, 0), 1).tolist() == [0, 0]
    assert warpfold.argmax(torch.empty(0, 2), 1).shape == (0,)
    assert warpfold.sum(torch.tensor(2.0).expand(3, 5), 1).tolist() == [10, 10, 10]


def test_a_call_runs_no_python_code():
    x = torch.ones(4, 8)
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("this PyTorch has no DLPack exchange API")
    warpfold.argmax(x)
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    warpfold.argmax(x, axis=-1)
    warpfold.max_with_index(x, dim=0, keepdim=True)
    sys.setprofile(None)
    assert "c_call" in events
    assert "call" not in events


def test_a_gradient_is_never_dropped_silently():
    x = torch.nn.Parameter(torch.tensor([1.0, 5.0, 2.0]))
    with pytest.raises(warpfold.ValueError, match=r"warpfold\.torch.*x\.detach\(\)"):
        warpfold.sum(x)
    with pytest.raises(warpfold.ValueError, match="out requires a gradient"):
        warpfold.sum(torch.ones(3, 2), 1, out=x)
    assert warpfold.argmax(x) == 1
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert warpfold.sum(x, out=torch.empty(())) == 8


def test_autograd_notices_a_write_to_out():
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    assert warpfold.sum(torch.ones(2, 3), 1, out=saved) is saved
    assert saved.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_lazily_negated_views():
    x = torch.tensor([1 + 1j, 2 + 5j, 3 - 2j]).conj().imag
    assert x.is_neg()
    assert warpfold.max(x) == 2
    with pytest.raises(warpfold.ValueError, match="negated"):
        warpfold.sum(torch.ones(3, 2), 1, out=x)


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.ones(8)[2:]


def freed():
    x = torch.ones(8)[2:]
    x.untyped_storage().resize_(0)
    return x


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (fake, "FakeTensor"),
        (freed, "holds no data"),
        (lambda: torch.ones(3, device="meta"), "meta"),
        (lambda: torch.eye(3).to_sparse(), "to_dense"),
        (lambda: torch.eye(3).to_sparse_csr(), "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), "nested"),
        (lambda: torch.ones(3, dtype=torch.complex64).conj(), "complex64"),
        (lambda: torch.ones(3).to(torch.float8_e4m3fn), "float8_e4m3fn"),
    ],
)
def test_tensors_without_plain_elements_are_refused(make, message):
    x = make()
    with pytest.raises(warpfold.TypeError, match=message):
        warpfold.sum(x)


def test_vmap_is_refused():
    with pytest.raises(warpfold.TypeError, match=r"torch\.func"):
        torch.vmap(warpfold.sum)(torch.ones(2, 3))


def test_results_are_ordinary_tensors():
    x = torch.ones(2, 3)
    with torch.device("meta"):
        result = warpfold.sum(x, 1)
    assert (result.device, result.is_inference()) == (x.device, False)
    assert result.resize_(100)[:2].tolist() == [3, 3]
    with torch.inference_mode():
        assert warpfold.sum(x).is_inference()


def test_a_subclass_is_kept():
    class Tagged(torch.Tensor):
        pass

    result = warpfold.sum(torch.ones(2, 3).as_subclass(Tagged), 1)
    assert (type(result), result.tolist()) == (Tagged, [3, 3])


def test_out_of_another_library_is_refused():
    with pytest.raises(warpfold.TypeError, match="same kind"):
        warpfold.sum(torch.ones(2, 3), 1, out=np.empty(2, np.float32))


def test_a_pytorch_without_the_shortcuts():
    printed = run_python("""
        import torch, warpfold
        torch.Tensor.__dlpack_c_exchange_api__ = None
        torch._C._dynamo.guards._empty_strided_cpu = None
        x = torch.arange(6.0).reshape(2, 3).T
        print(warpfold.sum(x, 1).tolist(), warpfold.argmax(x.requires_grad_()).item())
    """)
    assert printed == "[3.0, 5.0, 7.0] 5"


def test_our_exchange_api_struct_matches_the_header(tmp_path):
    header = Path(torch.__file__).parent / "include/ATen/dlpack.h"
    if not header.exists() or "DLPackExchangeAPI" not in header.read_text():
        pytest.skip("this PyTorch has no header with the DLPack exchange API")
    source = f"""
        #include "{header}"
        #include "{ROOT}/python/src/exchange_api.hpp"
        using warpfold::python::ExchangeApi;
        #define SAME(ours, theirs) \\
          static_assert(offsetof(ExchangeApi, ours) == offsetof(DLPackExchangeAPI, theirs));
        SAME(major_version, header.version.major)
        SAME(prev_api, header.prev_api)
        SAME(dltensor_from_py_object_no_sync, dltensor_from_py_object_no_sync)
        SAME(current_work_stream, current_work_stream)
        static_assert(ExchangeApi::kMajorVersion == DLPACK_MAJOR_VERSION);
    """
    (tmp_path / "check.cpp").write_text(source)
    try:
        subprocess.run(["c++", "-std=c++20", "-fsyntax-only", tmp_path / "check.cpp"], check=True)
    except FileNotFoundError:
        pytest.skip("no C++ compiler")
