"""Everything that can do a case. A peer is one function and one entry in PEERS."""

import importlib
from dataclasses import dataclass, field
from typing import Any, Literal

from ..case import Case, Profile
from ..device import Call, Device, Inputs
from ..errors import UnavailableError


@dataclass(frozen=True)
class Job:
    """What a peer's function takes. It returns calls, of which the fastest is timed."""

    case: Case
    device: Device
    inputs: Inputs
    options: dict[str, Any]


@dataclass(frozen=True)
class Peer:
    """`function` is "module.function" in this package, imported only when it is used."""

    function: str
    # Only a "peer" can be the best peer, and only the floor's result goes unchecked.
    role: Literal["ours", "peer", "floor"] = "peer"
    device: str = ""
    options: dict[str, type] = field(default_factory=dict)
    # Compiles for each case into a disk cache, which other processes can fill side by side.
    compiles: bool = False


_TUNING = dict.fromkeys(("threads", "block_threads", "lanes", "unroll", "split"), int)

PEERS = {
    "warpfold": Peer("ours.calls", "ours", options={"strategy": str, "invariant": bool, **_TUNING}),
    "user-sum": Peer("user_sum.calls", "ours", options={"invariant": bool, **_TUNING}),
    "two-phase": Peer("triton_kernels.two_phase", "ours", "cuda"),
    "floor": Peer("floor.calls", "floor"),
    "torch": Peer("pytorch.eager"),
    "torch-enabled": Peer("pytorch.enabled", "ours", options={"always": bool, "invariant": bool}),
    "torch-compile": Peer("pytorch.compiled", compiles=True),
    "cub": Peer("cub.calls", device="cuda"),
    "triton-iterative": Peer("triton_kernels.iterative", device="cuda", options={"block": int}),
    "triton-two-pass": Peer("triton_kernels.two_pass", device="cuda", options={"block": int}),
    "cupy": Peer("arrays.with_cupy", device="cuda", compiles=True),
    "numpy": Peer("arrays.with_numpy", device="cpu"),
}


def prepare(profile: Profile, case: Case, device: Device, inputs: Inputs) -> list[Call]:
    """The profile's calls for the case. Raises UnavailableError if it has none here."""
    peer = PEERS[profile.peer]
    if peer.device not in ("", device.kind):
        raise UnavailableError(f"runs only with --device {peer.device}")
    module, function = peer.function.split(".")
    try:
        make = getattr(importlib.import_module(f".{module}", __name__), function)
        calls: list[Call] = make(Job(case, device, inputs, profile.options))
    except ModuleNotFoundError as error:
        raise UnavailableError(f"{error.name} is not installed") from error
    return calls
