"""What the reductions and the layouts mean, with no shuffle and no planner."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from mlir_types import parse_type

INTEGER_KINDS = ["add", "mul", "minui", "maxui", "minsi", "maxsi", "and", "or", "xor"]
FLOAT_KINDS = ["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"]
FUNCTIONS = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    **dict.fromkeys(["minui", "minsi", "minimumf"], np.minimum),
    **dict.fromkeys(["maxui", "maxsi", "maximumf"], np.maximum),
}


def kinds_of(element):
    return FLOAT_KINDS if parse_type(element).is_float else INTEGER_KINDS


def combine(kind, element, a, b):
    type = parse_type(element)
    if type.is_float:
        a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    elif kind.endswith("si"):
        a, b = type.signed(a), type.signed(b)
    with np.errstate(all="ignore"):
        return type.array(FUNCTIONS[kind](a, b))


def cluster_reduce(kind, element, values, size, stride):
    """For each thread, the tree ((x0, x1), (x2, x3))... over the members of its cluster."""
    first = np.arange(len(values)) & ~((size - 1) * stride)
    terms = values[first + stride * np.arange(size)[:, None]]
    while len(terms) > 1:
        terms = combine(kind, element, terms[0::2], terms[1::2])
    return terms[0]


def multi_reduce(kind, element, tile, accumulator, axes, mask):
    """Leaves out the masked elements, and so needs no identity."""

    def rows(array):
        moved = np.moveaxis(array, axes, range(len(axes)))
        return moved.reshape(-1, accumulator.size)

    def step(total, row):
        return np.where(row[1], combine(kind, element, total, row[0]), total)

    pairs = zip(rows(tile), rows(mask), strict=True)
    return functools.reduce(step, pairs, accumulator.reshape(-1)).reshape(accumulator.shape)


KEYS = [f"{name}_tile" for name in ("subgroup", "batch", "outer", "thread", "element")]


@dataclass
class Nested:
    """IREE's nested_layout. `tiles` has a row for each of KEYS."""

    tiles: np.ndarray
    subgroup_strides: np.ndarray
    thread_strides: np.ndarray

    @classmethod
    def of(cls, rank=2, g=1, b=1, o=1, t=1, e=1, gs=0, ts=0):
        rows = np.array([np.broadcast_to(row, rank) for row in (g, b, o, t, e, gs, ts)])
        return cls(rows[:5], *rows[5:])

    def __str__(self):
        names = [*KEYS, "subgroup_strides", "thread_strides"]
        lists = zip(names, [*self.tiles, self.subgroup_strides, self.thread_strides], strict=True)
        fields = ", ".join(f"{name} = {row.tolist()}" for name, row in lists)
        return f"#iree_vector_ext.nested_layout<{fields}>"

    @property
    def shape(self):
        return tuple(self.tiles.prod(axis=0).tolist())

    @property
    def subgroups(self):
        return int(max([1, *(self.tiles[0] * self.subgroup_strides)[self.tiles[0] > 1]]))

    def without(self, axes):
        lists = self.tiles, self.subgroup_strides, self.thread_strides
        return Nested(*(np.delete(each, axes, axis=-1) for each in lists))

    def spread(self, tile, threads, width):
        """The registers of each thread."""
        groups, batches, outers, lanes, elements = self.tiles
        subgroup, lane = np.divmod(np.arange(threads)[:, None, None], width)
        g = subgroup // np.maximum(self.subgroup_strides, 1) % groups
        t = lane // np.maximum(self.thread_strides, 1) % lanes
        counts = [*batches, *outers, *elements]
        digits = np.array(list(np.ndindex(*counts)), int).reshape(math.prod(counts), len(counts))
        b, o, e = np.split(digits, 3, axis=1)
        index = (((g * batches + b) * outers + o) * lanes + t) * elements + e
        return np.broadcast_to(tile[tuple(np.moveaxis(index, 2, 0))], index.shape[:2])


def random_layout(random, width):
    """Rank 1 to 4, with gaps, and with counts other than powers of two wherever they may be."""
    rank = random.integers(1, 5)
    axes = sorted(random.choice(rank, random.integers(1, rank + 1), replace=False).tolist())
    layout = Nested.of(rank)
    for _ in range(random.integers(5)):
        layout.tiles[random.choice([1, 2, 4]), random.integers(rank)] *= random.choice([2, 2, 3])
    levels = (0, layout.subgroup_strides, random.choice([1, 8])), (3, layout.thread_strides, width)
    for row, strides, room in levels:
        used = 1
        for axis in random.permutation(rank):
            stride = used * random.choice([1, 1, 1, 2])
            counts = [count for count in (1, 2, 3, 4, 5, 8, 16, 64) if stride * count <= room]
            if row == 3 and axis in axes:
                counts = [count for count in counts if (stride * count).bit_count() == 1]
            if counts:
                layout.tiles[row, axis], strides[axis] = random.choice(counts), stride
                used = stride * layout.tiles[row, axis]
    return layout, axes
