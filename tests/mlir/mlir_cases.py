"""Kernels for both passes, shared by the simulator's tests and the GPU's."""

import itertools

import numpy as np
from mlir_reference import (
    Nested,
    cluster_reduce,
    combine,
    kinds_of,
    multi_reduce,
    random_layout,
)
from mlir_support import Kernel, held
from mlir_types import parse_type

# An element type and a vector's length, or 0 for a scalar.
SCALARS = [(name, 0) for name in ("i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")]
VECTORS = [("f32", 1), ("f32", 2), ("f32", 7), ("f16", 2), ("f16", 5), ("bf16", 8), ("f64", 3)]
VECTORS += [("i8", 3), ("i8", 13), ("i16", 4), ("i32", 4), ("i64", 2)]
ODD_TYPES = [("i1", 0), ("i12", 0), ("i40", 0), ("i128", 0), ("i1", 35), ("i12", 5), ("i24", 2)]
numbers = itertools.count()


def clusters(width):
    powers = [1 << bit for bit in range(width.bit_length())]
    return [(size, stride) for size in powers for stride in powers if size * stride <= width]


def random_values(random, element, shape):
    """Floats whose sums and products round; integers whose products and `and` do not vanish."""
    type = parse_type(element)
    if type.is_float:
        values = random.uniform(0.7, 1.4, shape) * random.choice([-1, 1], shape)
        return type.array(values)
    words = random.integers(0, 1 << 62, (3, *shape)).astype(object)
    return type.array(words[0] << 124 | words[1] << 62 | words[2] | (type.bits > 1))


def exact_values(random, kind, element, shape):
    """Values that give the same result in any order, and on which each element has a say."""
    type = parse_type(element)
    if kind in ("and", "or"):
        bit = 1 << random.integers(0, 2 * type.bits + np.prod(shape), shape).astype(object)
        return type.array(~bit if kind == "and" else bit)
    if type.is_float and kind in ("add", "mul"):
        return type.array(random.choice([-1, 1], shape) * (1 if kind == "mul" else 3))
    return random_values(random, element, shape)


def subgroup_kernel(element, values, reductions, expected=None):
    """Each (kind, size, stride) of `reductions`. A size of None leaves the clause out."""
    values = parse_type(element).array(values)
    kernel = Kernel(f"subgroup_{element}_{next(numbers)}", len(values))
    own, type = kernel.load_own(element, values), held(values.shape[1:], element)
    results = []
    for kind, size, stride in reductions:
        clause = f"cluster(size = {size}, stride = {stride})" if size else "uniform"
        results.append(
            kernel.define(f"gpu.subgroup_reduce {kind} {own} {clause} : ({type}) -> {type}")
        )
    if expected is None:
        expected = [
            cluster_reduce(kind, element, values, size or len(values), stride)
            for kind, size, stride in reductions
        ]
    kernel.expect_own(element, results, expected)
    return kernel


def every_cluster(element, length, width, every_kind):
    """Every valid size and stride, each with every kind or with the kinds in turn."""
    kinds, shapes = kinds_of(element), [*clusters(width), (None, 1)]
    pairs = itertools.product(kinds, shapes) if every_kind else zip(itertools.cycle(kinds), shapes)
    shape = (width, length) if length else (width,)
    values = random_values(np.random.default_rng(length), element, shape)
    return subgroup_kernel(element, values, [(kind, *cluster) for kind, cluster in pairs])


def fused_square():
    """Fusing a lane's own multiplication into the sum would give the lanes different bits."""
    kernel = Kernel("fused_square", 32)
    own = kernel.load_own("f32", [1 + 2**-12, 2**-12] * 16)
    square = kernel.define(f"arith.mulf {own}, {own} : f32")
    total = kernel.define(f"gpu.subgroup_reduce add {square} cluster(size = 2) : (f32) -> f32")
    kernel.expect_own("f32", [total], np.full((1, 32), 0x3F801000, np.uint32).view(np.float32))
    return kernel


def cast(kernel, value, source, target):
    return kernel.define(f"builtin.unrealized_conversion_cast {value} : {source} to {target}")


def reduce_op(kind, element, tile, accumulator, shape, axes, layout=None):
    attribute = f'{{warpfold.layout = "{layout}"}}' if layout else ""
    return (
        f"vector.multi_reduction <{kind}>, {tile}, {accumulator} {attribute} {list(axes)} : "
        f"{held(shape, element)} to {held(np.delete(shape, axes), element)}"
    )


def broadcast_back(kernel, element, result, shape, axes, by_transpose=True):
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    source, target = held(np.take(shape, kept), element), held(shape, element)
    if by_transpose or not kept:
        order = [*axes, *kept]
        wide = held(np.take(shape, order), element)
        result = kernel.define(f"vector.broadcast {result} : {source} to {wide}")
        back = np.argsort(order).tolist()
        return kernel.define(f"vector.transpose {result}, {back} : {wide} to {target}")
    thin = held([extent if axis in kept else 1 for axis, extent in enumerate(shape)], element)
    result = kernel.define(f"vector.shape_cast {result} : {source} to {thin}")
    return kernel.define(f"vector.broadcast {result} : {thin} to {target}")


def tile_kernel(layout, axes, width, kind, element, tile, accumulator, **options):
    """Reduces and broadcasts back. The tiles come from and go to memory, or to registers."""
    type = parse_type(element)
    tile, shape, mask = type.array(tile), layout.shape, options.get("mask")
    accumulator = type.array(np.broadcast_to(accumulator, layout.without(axes).shape))
    threads = width * layout.subgroups
    kernel = Kernel(f"tile_{element}_{next(numbers)}", threads, options.get("block"))
    kernel.declares_block = options.get("declares_block", True)

    def bring(values, layout, element=element):
        if not values.shape:
            return kernel.load_own(element, np.broadcast_to(values, threads))
        if not options.get("in_registers"):
            return kernel.read(element, values)
        own = layout.spread(values, threads, width)
        types = held(own.shape[1:], element), held(values.shape, element)
        return cast(kernel, kernel.load_own(element, own), *types)

    def expect(value, values, layout):
        if not values.shape:
            kernel.expect_own(element, [value], [np.broadcast_to(values, threads)])
        elif not options.get("in_registers"):
            kernel.expect(element, value, values)
        else:
            own = layout.spread(values, threads, width)
            value = cast(kernel, value, held(values.shape, element), held(own.shape[1:], element))
            kernel.expect_own(element, [value], [own])

    operands = bring(tile, layout), bring(accumulator, layout.without(axes))
    op = reduce_op(kind, element, *operands, shape, axes, options.get("preset", layout))
    if mask is not None:
        types = f"{held(shape, 'i1')} -> {held(accumulator.shape, element)}"
        op = f"vector.mask {bring(mask.astype(int), layout, 'i1')} {{ {op} }} : {types}"
    result = kernel.define(op)
    taken = np.ones(shape, bool) if mask is None else mask
    kernel.result = multi_reduce(kind, element, tile, accumulator, axes, taken)
    expect(result, kernel.result, layout.without(axes))
    wide = broadcast_back(kernel, element, result, shape, axes, options.get("by_transpose", True))
    expect(wide, np.broadcast_to(np.expand_dims(kernel.result, tuple(axes)), shape), layout)
    return kernel


def random_tile_kernel(seed, width):
    random = np.random.default_rng([seed, width])
    layout, axes = random_layout(random, width)
    element = random.choice(["i8", "i32", "i64", "f16", "bf16", "f32", "f64"])
    kind = "add" if element in ("i32", "f32") else random.choice(kinds_of(element))
    if (kind, element) in (("add", "f16"), ("add", "bf16")):
        element = "f64"
    options = {
        name: random.random() < 0.5 for name in ("in_registers", "by_transpose", "declares_block")
    }
    if random.random() < 0.4:
        options["mask"] = random.random(layout.shape) < random.choice([0.05, 0.7])
    if random.random() < 0.3:
        options["block"] = (width // 4, 2 * layout.subgroups, 2)
    tile = exact_values(random, kind, element, layout.shape)
    accumulator = exact_values(random, kind, element, (1, *layout.without(axes).shape))[0, ...]
    return tile_kernel(layout, axes, width, kind, element, tile, accumulator, **options)


QUAD = Nested.of(t=[16, 4], e=[1, 4], ts=[4, 1])
QUAD_32 = Nested.of(g=[2, 1], gs=[1, 0], t=[8, 4], e=[1, 4], ts=[4, 1])
MFMA_16 = Nested.of(t=[4, 16], e=[4, 1], ts=[16, 1])
MFMA_32 = Nested.of(o=[4, 1], t=[2, 32], e=[4, 1], ts=[32, 1])
MMA_SYNC = Nested.of(o=[2, 1], t=[8, 4], e=[1, 2], ts=[4, 1])
WGMMA = Nested.of(g=[4, 1], gs=[1, 0], b=[1, 16], o=[2, 1], t=[8, 4], e=[1, 2], ts=[4, 1])


def counting_kernel(layout, axes, width, **options):
    tile = np.arange(np.prod(layout.shape)).reshape(layout.shape)
    return tile_kernel(layout, axes, width, "add", "f32", tile, 0, **options)


def matrix_product(kind, element):
    """A 16x16 float16 product from two mma.sync, less the reduction of its rows."""
    random = np.random.default_rng(16)
    a, b = random.integers(-2, 3, (2, 16, 16))
    kernel = Kernel(f"product_{kind}_{element}", 32)
    lane, register, half = np.ogrid[:32, :4, :2]
    group, pair = lane // 4, 2 * (lane % 4) + half
    left = kernel.load_own("f16", a[group + 8 * (register % 2), pair + 8 * (register // 2)])
    part = f"vector<2x2x{element}>"
    start = kernel.define(f"arith.constant dense<0.0> : {part}")
    pair_of_parts, whole = f"vector<2x2x2x{element}>", f"vector<16x16x{element}>"
    registers = kernel.define(f"arith.constant dense<0.0> : {pair_of_parts}")
    for column in 0, 8:
        right = kernel.load_own("f16", b[pair + 8 * register[:, :2], group + column])
        value = kernel.define(
            f"nvgpu.mma.sync({left}, {right}, {start}) {{mmaShape = [16, 8, 16]}} : "
            f"(vector<4x2xf16>, vector<2x2xf16>, {part}) -> {part}"
        )
        registers = kernel.define(
            f"vector.insert {value}, {registers}[{column // 8}] : {part} into {pair_of_parts}"
        )
    tile = cast(kernel, registers, pair_of_parts, whole)
    start = kernel.define(f"arith.constant dense<0.0> : vector<16x{element}>")
    rows = kernel.define(reduce_op(kind, element, tile, start, (16, 16), [1], "mma.sync:16x16"))
    wide = broadcast_back(kernel, element, rows, (16, 16), [1])
    product = a @ b
    totals = np.zeros(16)
    for column in product.T:
        totals = combine(kind, element, totals, column)
    difference = kernel.define(f"arith.subf {tile}, {wide} : {whole}")
    kernel.expect(element, difference, product - totals[:, None])
    own = totals[lane // 4 + 8 * register[:, :2]][:, None] * np.ones((2, 2, 2))
    kernel.expect_own(element, [cast(kernel, wide, whole, pair_of_parts)], [own])
    return kernel


def gpu_kernels():
    """What runs on a real card, in groups that become one PTX file each."""
    examples = [(MMA_SYNC, "mma.sync"), (WGMMA, "wgmma"), (QUAD_32, "quad")]
    return {
        "products": [matrix_product(k, e) for k in ("add", "maxnumf") for e in ("f16", "f32")],
        "scalars": [every_cluster(e, n, 32, e in ("i32", "f32")) for e, n in SCALARS],
        "vectors": [every_cluster(e, n, 32, False) for e, n in VECTORS],
        "odd_types": [every_cluster(e, n, 32, False) for e, n in ODD_TYPES if n < 32],
        "special_values": [fused_square(), *map(special_values, ["f16", "bf16", "f32", "f64"])],
        "examples": [
            counting_kernel(layout, axes, 32, preset=preset)
            for layout, preset in examples
            for axes in ([0], [1])
        ],
        "layouts": [random_tile_kernel(seed, 32) for seed in range(24)],
    }


def special_values(element):
    nan, inf = np.nan, np.inf
    rows = [[2, nan, 7, 7], [nan] * 4, [-inf, 1, inf, 2], [-0.0, -0.0, -0.0, -0.0]]
    rows += [[nan, nan, nan, -3], [-9, -4, -6, -8], [-inf] * 4, [inf, nan, 1, 1]]
    reductions = [(kind, 4, 1) for kind in kinds_of(element)]
    return subgroup_kernel(element, np.ravel(rows), reductions)
