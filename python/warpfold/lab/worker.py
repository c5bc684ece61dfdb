"""The measuring itself, in a process that may crash without losing the run."""

import contextlib
import os
import signal
import statistics
from multiprocessing.connection import Connection

from . import peers
from .case import Case, Profile
from .check import check
from .cpu import Cpu
from .device import Budget, Device, Inputs
from .errors import DeviceLostError, LabError, UnavailableError, WrongResultError, describe
from .record import Method, Result

# Cases, each with the profiles that are still to run on it.
Work = list[tuple[Case, list[Profile]]]

# By device, and whether the run is quick.
_BUDGETS = {
    ("cuda", False): Budget(5, 25, 0.08),
    ("cuda", True): Budget(3, 7, 0.02),
    ("cpu", False): Budget(3, 200, 0.2),
    ("cpu", True): Budget(3, 30, 0.03),
}
_TRIAL_BUDGETS = {"cuda": Budget(3, 3, 0.01), "cpu": Budget(3, 20, 0.03)}


def open_device(kind: str) -> Device:
    """The device of that kind; "cuda" needs PyTorch."""
    if kind == "cpu":
        return Cpu()
    # Inductor's own pool of compilers would start up in the middle of the timing.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    try:
        from .cuda.gpu import Gpu
    except ModuleNotFoundError as error:
        raise LabError(
            "measuring on a GPU needs PyTorch; install it or use --device cpu"
        ) from error
    return Gpu()


def measure(device: Device, case: Case, inputs: Inputs, profile: Profile, method: Method) -> Result:
    """Checks the profile and then times it. Raises whatever the peer raises."""
    calls = peers.prepare(profile, case, device, inputs)
    call = calls[0]
    if len(calls) > 1:
        trial = _TRIAL_BUDGETS[device.kind]
        call = min(calls, key=lambda c: statistics.median(device.time(c, inputs, trial).device_us))
    error = 0.0
    if peers.PEERS[profile.peer].role != "floor":
        # The check reduces too, and must not do that with the kernels that it judges.
        with call.scope():
            found = call.run(call.adopt(inputs.probe))
        error = check(device, case, inputs, found)
        del found
    with call.scope():
        samples = device.time(call, inputs, _BUDGETS[device.kind, method.quick])
    result = Result(
        "ok",
        variant=call.variant,
        error=error,
        copies=len(inputs.copies),
        calls=samples.calls,
        device_us=[round(sample, 3) for sample in samples.device_us],
        total_us=[round(sample, 3) for sample in samples.total_us],
        plan=call.plan,
    )
    try:
        with call.scope():
            result.kernels = call.kernels or device.kernels(call, inputs)
    except (LabError, TypeError, AttributeError, RuntimeError) as problem:
        # An older PyTorch or driver lacks these queries, and the times stand without them.
        result.note = f"no kernel details: {describe(problem)}"
    return result


def _outcome(error: Exception) -> Result:
    if isinstance(error, UnavailableError):
        return Result("skipped", describe(error))
    return Result("wrong" if isinstance(error, WrongResultError) else "failed", describe(error))


def _is_lost(device: Device, error: Exception) -> bool:
    try:
        device.synchronize()
    except Exception:
        return True
    return isinstance(error, DeviceLostError)


def serve(kind: str, method: Method, work: Work, parent: Connection) -> None:
    """Sends the machine's description or a LabError, then (result, device lost) for each step."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(BrokenPipeError):  # The parent was killed, so nobody is listening.
        _serve(kind, method, work, parent)


def _serve(kind: str, method: Method, work: Work, parent: Connection) -> None:
    try:
        device = open_device(kind)
        parent.send(device.describe())
    except Exception as error:
        parent.send(LabError(describe(error)))
        return
    for case, profiles in work:
        inputs = None  # Frees the last case's memory first.
        try:
            inputs = device.make_inputs(case, method)
        except Exception as error:
            for profile in profiles:
                parent.send((_outcome(error), profile is profiles[-1] and _is_lost(device, error)))
            continue
        for profile in profiles:
            try:
                parent.send((measure(device, case, inputs, profile, method), False))
            except Exception as error:
                parent.send((_outcome(error), lost := _is_lost(device, error)))
                if lost:
                    return


def fill_caches(kind: str, work: Work) -> None:
    """Runs each profile once for what it compiles. Failures show later, when it is measured."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(Exception):
        device = open_device(kind)
        for case, profiles in work:
            for profile in profiles:
                with contextlib.suppress(Exception):
                    inputs = device.make_inputs(case, Method(rotation_bytes=0), reference=False)
                    for call in peers.prepare(profile, case, device, inputs):
                        call.run(call.adopt(inputs.probe))
