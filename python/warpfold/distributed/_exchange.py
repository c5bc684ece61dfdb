"""The collectives. What goes wrong on one rank is raised on all, so that none is left waiting."""

import hashlib
import struct
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.distributed as dist

from warpfold import _errors

# The shard's length, a digest of the call in words, and the first of those words.
_HEADER = struct.Struct("<q16s232s")

# How every state begins.
_COUNT = struct.Struct("=q")

# In place of a length or a count. The header's words are then those of the error.
_FAILED = -1


class _Header(NamedTuple):
    length: int
    digest: bytes
    words: bytes

    @property
    def text(self) -> str:
        return self.words.rstrip(b"\0").decode(errors="ignore")


class Exchange:
    """The traffic of one call. Every rank of the group must make the same calls of its methods."""

    def __init__(self, operation: str, group: dist.ProcessGroup | None, shard: object) -> None:
        if not dist.is_initialized():
            raise _errors.ValueError(
                f"{operation}: there is no process group; "
                "call torch.distributed.init_process_group first"
            )
        self.rank = dist.get_rank(group)
        if self.rank < 0:
            raise _errors.ValueError(
                f"{operation}: this rank is not in the group; call it on the group's ranks alone"
            )
        self._operation = operation
        self._group = group
        # States are made and merged on the host, so they travel there if the group can do that.
        if "cpu:" in dist.get_backend_config(group):
            self._device = torch.device("cpu")
        elif isinstance(shard, torch.Tensor) and shard.is_cuda:
            self._device = shard.device
        else:
            self._device = torch.device("cuda", torch.cuda.current_device())

    def _gather(self, message: bytes) -> list[bytes]:
        own = torch.frombuffer(bytearray(message), dtype=torch.uint8).to(self._device)
        everyone = own.new_empty((dist.get_world_size(self._group), len(message)))
        dist.all_gather(list(everyone), own, self._group)
        return [row.tobytes() for row in everyone.cpu().numpy()]

    def _headers(self, length: int, text: str) -> list[_Header]:
        words = text.encode(errors="replace")
        own = _HEADER.pack(length, hashlib.blake2b(words, digest_size=16).digest(), words)
        return [_Header(*_HEADER.unpack(message)) for message in self._gather(own)]

    def agree(self, call: str, length: int) -> list[int]:
        """Every rank's length. Raises unless they all describe the same call."""
        headers = self._headers(length, call)
        for rank, header in enumerate(headers):
            if header.length == _FAILED:
                raise _errors.ValueError(
                    f"{self._operation}: rank {rank} has bad input: {header.text}"
                )
        for rank, header in enumerate(headers):
            if header.digest != headers[0].digest:
                raise _errors.ValueError(
                    f"{self._operation}: the ranks disagree: rank 0 calls {headers[0].text}, but "
                    f"rank {rank} calls {header.text}; only the sharded axis, *, may differ"
                )
        return [header.length for header in headers]

    def refuse(self, error: Exception) -> None:
        """Stands for `agree` on a rank whose input is bad."""
        self._headers(_FAILED, str(error))

    def lengths(self, length: int) -> list[int]:
        """Every rank's length, and no check."""
        return _counts(self._gather(_COUNT.pack(length)))

    def states(self, own: bytes) -> bytes:
        """Every rank's state, end to end."""
        states = self._gather(own)
        if _FAILED in (counts := _counts(states)):
            raise _errors.Error(
                f"{self._operation}: rank {counts.index(_FAILED)} could not reduce its shard; "
                "see the error that it raised"
            )
        return b"".join(states)

    def give_up(self, state_bytes: int) -> None:
        """Stands for `states` on a rank that could not make its own."""
        self._gather(_COUNT.pack(_FAILED).ljust(state_bytes, b"\0"))


def _counts(messages: Sequence[bytes]) -> list[int]:
    return [_COUNT.unpack_from(message)[0] for message in messages]
