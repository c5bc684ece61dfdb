"""The exceptions. Each also derives from the built-in one that a caller would catch."""

import builtins


class Error(Exception):
    """The base of every warpfold exception. The library stays usable after any of them."""

    __module__ = "warpfold"


class ValueError(Error, builtins.ValueError):
    """An argument has a wrong value: a shape, an empty axis, an overlap, mixed devices."""

    __module__ = "warpfold"


class AxisError(ValueError, IndexError):
    """An axis is out of range or named twice."""

    __module__ = "warpfold"


class TypeError(Error, builtins.TypeError):
    """An argument or an element has a type that does not suit the operation."""

    __module__ = "warpfold"


class FileError(Error, OSError):
    """A file is missing, damaged or cannot be written."""

    __module__ = "warpfold"


class DeviceError(Error, RuntimeError):
    """The device cannot be used (no driver, no NVRTC), or the driver reported a fault."""

    __module__ = "warpfold"


class OutOfMemoryError(Error, MemoryError):
    """The GPU or the host has too little free memory."""

    __module__ = "warpfold"


class CompileError(Error, RuntimeError):
    """A kernel did not compile. The message holds the compiler's diagnostics."""

    __module__ = "warpfold"
