"""The extension's helpers for PyTorch: odd tensors, chosen streams, versions before 2.10."""

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from warpfold import _errors

# Private shortcuts of PyTorch. The extension falls back on `new_empty` where one is None.
_GUARDS = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
EMPTY_CPU = getattr(_GUARDS, "_empty_strided_cpu", None)
EMPTY_CUDA = getattr(_GUARDS, "_empty_strided_cuda", None)
CURRENT_DEVICE = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)


def _obstacle(tensor: torch.Tensor) -> str | None:
    if tensor.is_nested:
        return "a nested tensor has no strides; pad it, or reduce its parts"
    if tensor.layout != torch.strided:
        return f"a tensor of layout {tensor.layout} has no strides; pass x.to_dense()"
    if tensor.is_quantized:
        return "a quantized tensor is not supported; pass x.dequantize()"
    if tensor.is_meta:
        return "a meta tensor holds no data; use one on the CPU or a GPU"
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return f"a {type(tensor).__name__} holds no plain data; pass an ordinary tensor"
    try:
        has_memory = tensor.numel() == 0 or tensor.untyped_storage().data_ptr() != 0
    except RuntimeError:
        has_memory = False
    if not has_memory:
        return "the tensor holds no data, as under torch.func or tracing; pass an ordinary tensor"
    return None


def require_memory(operation: str, tensor: torch.Tensor) -> None:
    """Raise unless the tensor's elements lie in strided memory."""
    if obstacle := _obstacle(tensor):
        raise _errors.TypeError(f"{operation}: {obstacle}")


def export(tensor: torch.Tensor) -> object:
    """A DLPack capsule, made without touching any stream."""
    return to_dlpack(tensor.detach())


def current_stream(device: int) -> int:
    """The handle of the device's current stream."""
    return int(torch.cuda.current_stream(device).cuda_stream)


def _stream_scope(device: torch.device, handle: int) -> torch.cuda.StreamContext:
    if handle == 0:
        return torch.cuda.stream(torch.cuda.default_stream(device))
    return torch.cuda.stream(torch.cuda.ExternalStream(handle, device))  # type: ignore[no-untyped-call]


def empty(
    like: torch.Tensor, shape: tuple[int, ...], dtype: torch.dtype, stream: int
) -> torch.Tensor:
    """A tensor from `stream`'s pool: a block of another stream's may still be in use there."""
    with _stream_scope(like.device, stream):
        return like.new_empty(shape, dtype=dtype)


def resolve_neg(tensor: torch.Tensor, stream: int | None) -> torch.Tensor:
    """A copy of a lazily negated view that holds the values which the view shows."""
    if stream is None:
        return tensor.resolve_neg()
    with _stream_scope(tensor.device, stream):
        return tensor.resolve_neg()
