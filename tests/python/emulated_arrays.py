"""GPU arrays for the emulated driver, whose device memory is host memory."""

import ctypes
import sys
import types

import numpy as np
from python_support import Producer

CPU, CUDA = 1, 2


class Relabelled(Producer):
    """Exports an array as if it lay on another DLPack device type."""

    def __init__(self, array, device_type):
        super().__init__(array)
        self.device_type = device_type
        self.streams = []

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.array.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = self.device_type  # After the data pointer.
        return capsule

    def __dlpack_device__(self):
        return self.device_type, 0


class CuPyArray:
    """The attributes of `cupy.ndarray` that warpfold reads."""

    def __init__(self, array):
        self.array = array
        self.data = types.SimpleNamespace(ptr=array.ctypes.data, device_id=0)
        self.dtype, self.shape, self.strides = array.dtype, array.shape, array.strides


def install_cupy():
    cuda = types.SimpleNamespace(
        get_current_stream=lambda device=-1: types.SimpleNamespace(ptr=0),
        runtime=types.SimpleNamespace(getDevice=lambda: 0),
    )
    sys.modules["cupy.cuda"] = cuda
    sys.modules["cupy"] = types.SimpleNamespace(
        ndarray=CuPyArray, cuda=cuda, empty=lambda shape, dtype: CuPyArray(np.empty(shape, dtype))
    )
