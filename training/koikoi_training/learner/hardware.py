"""What this machine can really do: its GPUs, bfloat16 and memory."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from koikoi_agents.memory import free_bytes
from koikoi_env import KoiKoiError


def choose_device(asked: str, local_rank: int) -> torch.device:
    """The device for one of this machine's processes. They share GPUs if there are too few."""
    if asked == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        if asked == "cuda":
            raise KoiKoiError("device is cuda, but torch finds no GPU")
        if torch.backends.mps.is_available():
            logging.getLogger("koikoi").info("Training uses the processor, not Apple's GPU (MPS).")
        return torch.device("cpu")
    device = torch.device("cuda", local_rank % max(torch.cuda.device_count(), 1))
    try:
        _try_out(device)
    except Exception as error:  # torch reports a GPU that it has no code for in several ways.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if asked == "cuda":
            raise KoiKoiError(f"device is cuda, but the GPU does not work: {cause}") from None
        logging.getLogger("koikoi").warning(
            "The GPU does not work (%s), so training uses the processor.", cause
        )
        return torch.device("cpu")
    return device


def _try_out(device: torch.device) -> None:
    torch.cuda.set_device(device)
    ones = torch.ones(8, 8, device=device)
    (ones @ ones).relu().sum().item()


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Only hardware for it makes bfloat16 faster. Emulated, it is many times slower."""
    if precision == "float32":
        return False
    if device.type == "cuda":
        native = bool(torch.cuda.is_bf16_supported(including_emulation=False))
    else:
        # The second part heeds a limit that ATEN_CPU_CAPABILITY sets.
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        native &= torch.backends.cpu.get_cpu_capability() == "AVX512"
    if precision == "bfloat16" and not native:
        logging.getLogger("koikoi").info("This device has no bfloat16, so training uses float32.")
    return native


@contextmanager
def within_memory(needed: int, sizes: str) -> Iterator[None]:
    """Refuse settings that need too many bytes, before the system kills the process for trying."""
    if needed > (free := free_bytes()):
        raise KoiKoiError(
            f"these settings need more than {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB are free: lower {sizes}"
        )
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch has an exception for a full GPU, and only words for the processor's memory.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "CPUAllocator" in str(error):
            raise KoiKoiError(f"training ran out of memory: lower {sizes}") from None
        raise
