"""Columns in the memory of an NVIDIA GPU, which other libraries give and take through DLPack."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import DTYPES, address_of, capsule_address, ffi, tensor_capsule
from .errors import ColumnTypeError, DeviceError

CUDA = 2  # DLPack's number for its memory
HOST_MEMORIES = (1, 3, 11)  # ordinary, and pinned by CUDA or by ROCm
KINDS = "iuf"  # by DLPack's type code

ffi.cdef("""typedef struct {
    char *data; int32_t device_type, device, n_dimensions; uint8_t code, bits; uint16_t lanes;
    int64_t *shape, *strides; uint64_t byte_offset;
} DLTensor;""")


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DeviceError(f"columns on a GPU need NVIDIA's driver: {error}") from error


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_driver(), function)(*arguments):
        raise DeviceError(f"{function} failed with CUDA's error {status}")


@contextmanager
def _using(device: int) -> Iterator[None]:
    """Enters the device's primary context, which OpenMP, PyTorch and CuPy share."""
    context = ctypes.c_void_p()
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _call("cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", ctypes.byref(context))
        _call("cuDevicePrimaryCtxRelease_v2", device)


def wait_for(device: int) -> None:
    """OpenMP has streams of its own, so what other libraries have launched must end before a run starts."""
    with _using(device):
        _call("cuCtxSynchronize")


class DeviceArray:
    """A column on a GPU. `torch.from_dlpack` and `cupy.from_dlpack` take it where it is; `np.asarray` copies it."""

    ndim = 1

    def __init__(
        self, owner: object, address: int, dtype: np.dtype[Any], length: int, device: int, step: int = 1
    ) -> None:
        self._owner, self.address, self.dtype, self.device = owner, address, dtype, device
        self.shape, self.strides = (length,), (step * dtype.itemsize,)

    def __len__(self) -> int:
        return self.shape[0]

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device

    def __dlpack__(
        self, *, stream: object = None, max_version: object = None, dl_device: object = None, copy: bool | None = None
    ) -> object:
        """A run has ended when it returns, so no stream needs to wait."""
        if copy or dl_device not in (None, self.__dlpack_device__()) or self.strides != (self.dtype.itemsize,):
            raise BufferError("a column is given only where and as it is: np.asarray copies it to the host")
        code, bits = KINDS.index(self.dtype.kind), 8 * self.dtype.itemsize
        return tensor_capsule(self.address, len(self), code, bits, CUDA, self.device, self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        step = self.strides[0] // self.dtype.itemsize
        span = np.empty(max((len(self) - 1) * step + 1, 0), self.dtype)
        with _using(self.device):
            _call("cuCtxSynchronize")
            sizes = ctypes.c_uint64(self.address), ctypes.c_size_t(span.nbytes)
            _call("cuMemcpyDtoH_v2", ctypes.c_void_p(span.ctypes.data), *sizes)
        return np.asarray(span[::step], dtype)

    def __repr__(self) -> str:
        return f"<{len(self)} values of {self.dtype} on GPU {self.device}>"


def from_dlpack(column: Any, what: str) -> Any:
    """Another library's tensor as a DeviceArray or a NumPy array over the same memory. All else is left as it is."""
    if isinstance(column, np.ndarray | DeviceArray) or not hasattr(type(column), "__dlpack_device__"):
        return column
    if type(column).__module__.partition(".")[0] in ("awkward", "pyarrow"):  # these may hold lists
        return column
    memory, device = column.__dlpack_device__()
    if memory in HOST_MEMORIES:
        return column if hasattr(column, "__array__") else np.from_dlpack(column)
    if memory != CUDA:
        raise ColumnTypeError(f"{what} is in DLPack's memory of kind {memory}: only CUDA's and the host's will do")
    capsule = column.__dlpack__()  # while it is kept, so is the memory
    tensor = ffi.cast("DLTensor *", capsule_address(capsule, b"dltensor"))
    dtype = np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}") if tensor.code < len(KINDS) else None
    if dtype is None or dtype not in DTYPES or tensor.n_dimensions != 1:
        raise ColumnTypeError(f"{what} must have one dimension, and hold whole numbers, float32 or float64")
    step = tensor.strides[0] if tensor.strides and tensor.shape[0] > 1 else 1
    if step < 1:
        raise ColumnTypeError(f"{what} is reversed or broadcast on the GPU: make it contiguous")
    return DeviceArray(capsule, address_of(tensor.data) + tensor.byte_offset, dtype, tensor.shape[0], device, step)
