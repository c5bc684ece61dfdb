"""MLIR's element types as NumPy arrays. Integers are Python ints, kept unsigned, of any width."""

import functools
import re
from dataclasses import dataclass

import ml_dtypes
import numpy as np

FLOATS = {
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f16": np.dtype(np.float16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}


@dataclass(frozen=True)
class Type:
    element: str
    shape: tuple
    bits: int

    @property
    def is_float(self):
        return self.element in FLOATS

    @property
    def dtype(self):
        return FLOATS.get(self.element, np.dtype(object))

    def array(self, values):
        """Rounds or wraps `values` to the element type."""
        if self.is_float:
            return np.asarray(values).astype(self.dtype)
        return np.array(np.asarray(values).astype(object) & (1 << self.bits) - 1, object)

    def signed(self, values):
        return values - (values >> self.bits - 1 << self.bits)

    def to_bits(self, values):
        if not self.is_float:
            return values
        return np.asarray(values).view(f"u{self.bits // 8}").astype(object)

    def from_bits(self, bits):
        if not self.is_float:
            return self.array(bits)
        return np.asarray(bits, object).astype(f"u{self.bits // 8}").view(self.dtype)


@functools.cache
def parse_type(text):
    extents, element = re.match(r"(?:\w+<)?((?:\d+x)*)(\w+)", text).groups()
    if element in FLOATS:
        bits = 8 * FLOATS[element].itemsize
    else:
        bits = 64 if element == "index" else int(element[1:])
    return Type(element, tuple(map(int, extents.split("x")[:-1])), bits)


def shaped(container, shape, element):
    return f"{container}<{''.join(f'{extent}x' for extent in shape)}{element}>"
