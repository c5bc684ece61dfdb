"""NumPy arrays in awkward layouts, for Hypothesis to draw."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from python_support import DTYPES, FLOATS, numpy_dtype


def misaligned(x):
    raw = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    raw[...] = x
    return raw


def swapped(x):
    # By way of integers, whose byte swap does not depend on the type's own support for it.
    return x.view(f"u{x.itemsize}").byteswap().view(x.dtype.newbyteorder())


def in_records(x):
    """Strides that are no multiple of the item size."""
    records = np.zeros(x.shape, [("value", x.dtype), ("padding", "u1")])
    records["value"] = x
    return records["value"]


@st.composite
def cases(draw, dtypes=DTYPES, elements=None, min_side=1, min_dims=0):
    """An awkward view, a plain copy of it, and keywords that name some of its axes."""
    dtype = numpy_dtype(draw(st.sampled_from(dtypes)))
    shape = draw(hnp.array_shapes(min_dims=min_dims, max_dims=4, min_side=min_side, max_side=6))
    if dtype.name in FLOATS:
        if elements is None:
            elements = st.floats(width=16) | st.sampled_from([0.0, -0.0, 1.0, np.inf, np.nan])
        plain = draw(hnp.arrays(np.float32, shape, elements=elements)).astype(dtype)
    else:
        plain = draw(hnp.arrays(dtype, shape))
    stored = draw(st.sampled_from([np.copy, misaligned, swapped, in_records]))(plain)

    order = draw(st.permutations(range(plain.ndim)))
    steps = (*(slice(None, None, draw(st.sampled_from([1, -1, 2, -2]))) for _ in shape), ...)
    stored, plain = stored[steps].transpose(order), plain[steps].transpose(order)
    if draw(st.booleans()):
        stored, plain = (np.broadcast_to(x, (3, *x.shape)) for x in (stored, plain))

    axes = st.none() | hnp.valid_tuple_axes(plain.ndim)
    if plain.ndim:
        axes |= st.integers(-plain.ndim, plain.ndim - 1)
    return stored, plain.copy(), {"axis": draw(axes), "keepdims": draw(st.booleans())}
