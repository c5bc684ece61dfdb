from concurrent.futures import ThreadPoolExecutor

import pytest
from python_support import Producer, assert_same, run_python, small_integers

import warpfold

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU"),
]


def delay():
    """Keep the current stream busy for some 20 ms, so that work on a wrong stream runs early."""
    torch.cuda._sleep(40_000_000)


@pytest.mark.parametrize("dtype", ["bool", "int32", "bfloat16"])
def test_results_on_a_strided_misaligned_view(dtype):
    values = small_integers((37, 1001), "bool" if dtype == "bool" else "int32")
    x = torch.from_numpy(values).to("cuda", getattr(torch, dtype))[:, 1:].T
    expected = values[:, 1:].T
    for axis in (0, 1):
        largest, indices = warpfold.max_with_index(x, axis)
        assert (largest.device, largest.dtype, indices.dtype) == (x.device, x.dtype, torch.int64)
        assert_same(largest.double().cpu().numpy(), expected.max(axis))
        assert_same(indices.cpu().numpy(), expected.argmax(axis))
    assert warpfold.sum(x, dtype=torch.float32).item() == expected.sum()


def test_pinned_memory_is_reduced_on_the_cpu():
    result = warpfold.sum(torch.ones(5).pin_memory())
    assert (result.device.type, result.item()) == ("cpu", 5)


@pytest.mark.parametrize("how", ["current", "object", "handle"])
def test_work_goes_to_the_right_stream(how):
    x = torch.zeros(2**20, device="cuda")
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):  # Loading a kernel or growing a pool may synchronise.
        warpfold.sum(x)
        delay()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        delay()
        x.fill_(1)
        if how == "current":
            total = warpfold.sum(x)
    if how != "current":
        total = warpfold.sum(x, stream=stream if how == "object" else stream.cuda_stream)
    stream.synchronize()
    assert total.item() == 2**20


def test_threads_with_streams_of_their_own():
    def find(peak):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.zeros(2**20, device="cuda")
            x[peak] = 1
            return set(torch.stack([warpfold.argmax(x) for _ in range(1000)]).tolist())

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(find, [11, 999_999])) == [{11}, {999_999}]


def test_the_first_call_of_a_process_is_captured_with_a_cold_cache(tmp_path):
    source = """
        import torch, warpfold
        x = torch.ones(2**22, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            total = warpfold.sum(x)
            index = warpfold.argmax(x.view(4, -1), axis=-1)
        for value in (1, 2, 3):
            x.fill_(value)
            x.view(4, -1)[:, value] += 1
            graph.replay()
            assert total.item() == value * 2**22 + 4, total
            assert index.tolist() == [value] * 4, index
        print("replayed")
    """
    assert run_python(source, WARPFOLD_CACHE_DIR=str(tmp_path)) == "replayed"


def test_an_output_on_another_device_is_refused():
    on_cpu = torch.ones(2, 3)
    for x, out in [(on_cpu.cuda(), torch.empty(2)), (on_cpu, torch.empty(2, device="cuda"))]:
        with pytest.raises(warpfold.ValueError, match="one device"):
            warpfold.sum(x, 1, out=out)


def test_a_second_card_is_used_without_becoming_current():
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    result = warpfold.sum(torch.ones(100, device="cuda:1"))
    assert (result.device.index, result.item(), torch.cuda.current_device()) == (1, 100, 0)


def test_any_dlpack_producer():
    x = torch.arange(6.0, device="cuda").reshape(2, 3)
    result = torch.from_dlpack(warpfold.sum(Producer(x), 1))
    assert (result.device, result.tolist()) == (x.device, [3, 12])


def test_a_result_larger_than_the_card():
    huge = torch.ones((), device="cuda").expand(2**40, 2)
    with pytest.raises(torch.OutOfMemoryError):
        warpfold.sum(huge, 1)
    with pytest.raises(warpfold.OutOfMemoryError):
        warpfold.sum(Producer(huge), 1)
    assert warpfold.sum(huge[:3], 1).tolist() == [2, 2, 2]


def test_a_full_card_gives_a_result_or_a_typed_error():
    x, out = torch.ones(2**22, device="cuda"), torch.zeros((), device="cuda")
    stream = torch.cuda.Stream()  # It has no scratch memory yet.
    torch.cuda.synchronize()
    hoard = []
    try:
        for size in (2**34, 2**30, 2**26, 2**20):
            try:
                while True:
                    hoard.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
            except torch.OutOfMemoryError:
                pass
        try:
            warpfold.sum(x, out=out, stream=stream)
            refused = False
        except warpfold.OutOfMemoryError:
            refused = True
    finally:
        hoard.clear()
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
    assert out.item() == (0 if refused else 2**22)
    assert warpfold.sum(x).item() == 2**22
