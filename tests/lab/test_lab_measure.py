import numpy as np
import pytest

from warpfold import _native
from warpfold.lab import peers, worker
from warpfold.lab.case import Case
from warpfold.lab.check import check
from warpfold.lab.cpu import Cpu
from warpfold.lab.device import Budget, Call
from warpfold.lab.errors import LabError, UnavailableError, WrongResultError
from warpfold.lab.experiment import parse_profile
from warpfold.lab.operations import OPERATIONS
from warpfold.lab.record import Method

SMALL = Method(rotation_bytes=1 << 16, quick=True)
CPU = Cpu()


def case_of(op, dtype="float32", **fields):
    return Case(op, dtype, (6, 5, 67), (-1,), k=4 if op == "topk" else 0, **fields)


def test_the_lab_has_every_operation():
    assert OPERATIONS.keys() == set(_native.OPERATIONS)


# The reference on the CPU is NumPy's form, so PyTorch's is an independent opinion of it.
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("peer", ["torch", "numpy", "warpfold"])
def test_peers_agree_with_the_reference(peer, op, dtype):
    if (peer, op, dtype) == ("torch", "prod", "bfloat16"):
        pytest.skip("PyTorch multiplies in bfloat16, and the check rightly rejects that")
    case = case_of(op, dtype, offset=1)
    inputs = CPU.make_inputs(case, SMALL)
    try:
        (call,) = peers.prepare(parse_profile(peer), case, CPU, inputs)
    except UnavailableError as error:
        pytest.skip(str(error))
    assert check(CPU, case, inputs, call.run(call.adopt(inputs.probe))) < 2**-7


@pytest.mark.parametrize(
    ("profile", "variant"), [("torch-enabled", "passed"), ("torch-enabled:always=true", "taken")]
)
def test_pytorch_is_enabled_for_that_profile_alone(monkeypatch, profile, variant):
    pytest.importorskip("torch")
    ours, states = pytest.importorskip("warpfold.torch"), []

    def watched(step):
        return lambda *given: states.append(ours.is_enabled()) or step(*given)

    monkeypatch.setattr(worker, "check", watched(worker.check))
    monkeypatch.setattr(CPU, "time", watched(CPU.time))
    case = Case("sum", "float32", (100, 200), (-1,))
    inputs = CPU.make_inputs(case, SMALL)
    results = [
        worker.measure(CPU, case, inputs, parse_profile(each), SMALL) for each in (profile, "torch")
    ]
    assert states == [False, True, False, False]
    assert [result.variant for result in results] == [variant, ""]


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_answer_for_other_values_is_wrong(op):
    case = case_of(op)
    inputs = CPU.make_inputs(case, SMALL)
    with pytest.raises(WrongResultError):
        check(CPU, case, inputs, OPERATIONS[op].numpy(inputs.copies[0], case, *inputs.extra))


@pytest.mark.parametrize(
    ("op", "spoil", "words"),
    [
        ("sum", lambda x: np.where(x == x.max(), np.nan, x), "error nan"),
        ("sum", lambda x: x * 1.001, "relative error"),
        ("sum", lambda x: x[..., None], "gave shape"),
        ("topk", lambda x: x[0], "gave 1 outputs"),
        ("topk", lambda x: (x[0], x[1] + 67), "out of range"),
        ("topk", lambda x: (x[0], x[1] * 0), "twice"),
        ("topk", lambda x: (x[0], x[1][..., ::-1]), "differ"),
    ],
)
def test_a_wrong_result_is_never_timed(monkeypatch, op, spoil, words):
    case, calls = case_of(op), []

    def run(x):
        calls.append(x)
        return spoil(OPERATIONS[op].numpy(x, case))

    monkeypatch.setattr(peers, "prepare", lambda *_: [Call(run)])
    with pytest.raises(WrongResultError, match=words):
        worker.measure(CPU, case, CPU.make_inputs(case, SMALL), parse_profile("numpy"), SMALL)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("order", "signs"),
    [("random", {-1, 1}), ("ascending", {1}), ("descending", {-1}), ("equal", {0})],
)
def test_rows_come_in_the_order_asked_for(order, signs):
    inputs = CPU.make_inputs(Case("sum", "float32", (3, 40), (1,), order=order), SMALL)
    assert set(np.sign(np.diff(inputs.copies[-1])).flat) == signs


def test_calls_rotate_over_copies_at_the_offset():
    case = case_of("sum", offset=3)
    inputs, addresses = CPU.make_inputs(case, SMALL), []
    count = len(inputs.copies)
    CPU.time(Call(lambda x: addresses.append(x.ctypes.data)), inputs, Budget(count, count, 1))
    assert count * case.input_bytes >= SMALL.rotation_bytes
    assert len(set(addresses[:count])) == count
    assert addresses[count:] == addresses[:-count]
    assert {address % 64 for address in addresses} == {12}


def test_a_missing_peer_is_unavailable(monkeypatch):
    monkeypatch.setitem(peers.PEERS, "numpy", peers.Peer("absent.calls"))
    with pytest.raises(UnavailableError, match="not installed"):
        peers.prepare(parse_profile("numpy"), case_of("sum"), CPU, None)


def test_a_huge_case_is_refused_before_any_allocation():
    with pytest.raises(LabError, match="use a smaller shape"):
        CPU.make_inputs(Case("sum", "float32", (2**50,), (0,)), SMALL)
