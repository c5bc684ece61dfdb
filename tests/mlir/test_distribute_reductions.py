"""--warpfold-distribute-reductions, lowered and run on simulated lanes."""

import re

import mlir_cases as cases
import numpy as np
import pytest
from mlir_cases import broadcast_back, cast, counting_kernel, reduce_op, tile_kernel
from mlir_reference import Nested, kinds_of
from mlir_support import OPT, Kernel, check, distribute, failure, lower, module, needs_mlir, run

pytestmark = needs_mlir


@pytest.mark.parametrize("width", [32, 64])
def test_random_layouts(width):
    check([cases.random_tile_kernel(seed, width) for seed in range(80)], width)


@pytest.mark.parametrize(
    ("layout", "preset", "width", "axes", "clusters", "shuffles", "first_results"),
    [
        (cases.QUAD, "quad", 64, [1], [(4, 1)], 2, [120, 376]),
        (cases.QUAD, "quad", 64, [0], [(16, 4)], 16, [1920, 1936]),
        (cases.QUAD, "quad", 64, [0, 1], [(16, 4), (4, 1)], 6, [32640]),
        (cases.QUAD_32, "quad", 32, [0], [(8, 4)], 12, [1920, 1936]),
        (cases.MFMA_16, "mfma-16x16", 64, [1], [(16, 1)], 16, [120, 376]),
        (cases.MFMA_16, "mfma-16x16", 64, [0], [(4, 16)], 2, [1920, 1936]),
        (cases.MFMA_32, "mfma-32x32", 64, [1], [(32, 1)], 80, [496, 1520]),
        (cases.MFMA_32, "mfma-32x32", 64, [0], [(2, 32)], 1, [15872, 15904]),
        (cases.MMA_SYNC, "mma.sync", 32, [1], [(4, 1)], 4, [28, 92]),
        (cases.MMA_SYNC, "mma.sync", 32, [0], [(8, 4)], 6, [960, 976]),
        (cases.WGMMA, "wgmma", 32, [1], [(4, 1)], 4, [8128, 24512]),
        (cases.WGMMA, "wgmma", 32, [0], [(8, 4)], 96, [258048, 258112]),
    ],
    ids=lambda value: "" if isinstance(value, Nested) else None,
)
def test_worked_examples(layout, preset, width, axes, clusters, shuffles, first_results):
    kernel = counting_kernel(layout, axes, width, preset=preset, in_registers=True)
    assert np.ravel(kernel.result)[:2].tolist() == first_results
    text = run(OPT, distribute(width), text=module([kernel])).stdout
    found = re.findall(r"cluster\(size = (\d+)(?:, stride = (\d+))?\)", text)
    assert [(int(size), int(stride or 1)) for size, stride in found] == clusters
    assert ("workgroup" in text) == (layout.tiles[0, axes].prod() > 1)
    (counts,) = check([kernel], width, [distribute(width), lower(width) + " halving=false"])
    assert counts["gpu.shuffle"] == shuffles


def line(**counts):
    return Nested.of(1, **counts)


def test_faults_reported_against_other_compilers():
    def padded(values, count):
        return {
            "tile": np.resize([*values, *[99] * count], count),
            "mask": np.arange(count) < len(values),
        }

    def case(expected, layout, kind, tile, accumulator=0, axes=(0,), **options):
        kernel = tile_kernel(layout, list(axes), 32, kind, "i32", tile, accumulator, **options)
        assert np.ravel(kernel.result).tolist() == [value % 2**32 for value in expected]
        return kernel

    batched = np.repeat([[[1], [2]], [[11], [12]]], 64, axis=2)
    groups = Nested.of(3, g=[2, 1, 2], gs=[2, 0, 1], b=[1, 2, 1], t=[1, 1, 32], ts=[0, 0, 1])
    kernels = [
        case([300], line(t=32, ts=1), "add", **padded(range(1, 25), 32)),
        case([36], line(t=8, ts=1), "add", np.arange(1, 9)),
        case([36], line(t=8, ts=4, g=1), "add", np.arange(1, 9)),
        case([64, 128, 704, 768], groups, "add", batched, axes=[2]),
        case([14], line(t=4, ts=1), "add", np.ones(4, int), 10),
        case([18], line(g=2, gs=1, t=4, ts=1), "add", np.ones(8, int), 10),
        case([-4], line(t=8, ts=1), "maxsi", accumulator=-99, **padded([-9, -4, -6, -8, -5], 8)),
        case([36], line(g=8, gs=1, t=2, ts=1), "add", np.kron(np.arange(1, 9), [1, 0])),
        case([6], line(t=4, ts=1), "and", accumulator=-1, **padded([6, 7], 4)),
        case([3], line(t=4, ts=1), "minsi", accumulator=9, **padded([3, 5], 4)),
        case([-3], line(t=4, ts=1), "maxsi", accumulator=-9, **padded([-3, -5], 4)),
    ]
    check(kernels, 32)


def test_every_step_adds_in_an_ascending_tree():
    """Adding these one after another gives 1, and a descending tree gives 2."""
    kernels = []
    for number, layout in enumerate([line(e=4), line(t=4, ts=1), line(g=4, gs=1)]):
        kernel = Kernel(f"order_{number}", 128)
        tile, zero = kernel.read("f32", [1e8, 1, -1e8, 1]), kernel.load_own("f32", np.zeros(128))
        total = kernel.define(reduce_op("add", "f32", tile, zero, (4,), [0], layout))
        kernel.expect_own("f32", [total], np.zeros((1, 128)))
        kernels.append(kernel)
    check(kernels, 32)


def test_a_masked_row_leaves_any_accumulator_as_it_is():
    extremes = {"f32": [np.nan, -0.0, np.inf, -np.inf, 0, 3], "i8": [0, 1, -1, 127, -128, 6]}
    layout, nothing = Nested.of(e=[6, 1], t=[1, 4], ts=[0, 1]), np.zeros((6, 4), bool)
    kernels = [
        tile_kernel(layout, [1], 32, kind, element, np.full((6, 4), 5), values, mask=nothing)
        for element, values in extremes.items()
        for kind in kinds_of(element)
    ]
    check(kernels, 32)


@pytest.mark.parametrize("declares_block", [True, False])
def test_groups_of_subgroups_with_their_own_tiles(declares_block):
    kernel = Kernel("groups", 128, declares_block=declares_block)
    layout = Nested.of(g=[1, 2], gs=[0, 1], b=[2, 1], t=[1, 32], ts=[0, 1])
    own = kernel.load_own("i32", np.repeat([[1, 2], [11, 12]], 64, axis=0))
    tile = cast(kernel, own, "vector<2xi32>", "vector<2x64xi32>")
    total = kernel.define("arith.constant dense<0> : vector<2xi32>")
    # The second reduction reuses the first one's workgroup memory.
    for times in 1, 2:
        total = kernel.define(reduce_op("add", "i32", tile, total, (2, 64), [1], layout))
        own = cast(kernel, total, "vector<2xi32>", "vector<1x2xi32>")
        kernel.expect_own(
            "i32", [own], [times * np.repeat([[[64, 128]], [[704, 768]]], 64, axis=0)]
        )
    check([kernel], 32)


def test_a_product_is_reduced_and_broadcast_without_workgroup_memory():
    for counts in check(cases.gpu_kernels()["products"], 32):
        assert counts["nvgpu.mma.sync"] == 2
        assert counts["gpu.barrier"] == counts["memref.get_global"] == 0


def test_a_layout_reaches_later_reductions_and_other_shapes():
    x = np.random.default_rng(1).integers(-9, 9, (16, 16))
    kernel, whole = Kernel("chain", 64), "vector<16x16xi32>"
    tile, start = kernel.read("i32", x), np.arange(16) - 20
    first = kernel.define(f"arith.constant dense<{start.tolist()}> : vector<16xi32>")
    top = kernel.define(reduce_op("maxsi", "i32", tile, first, x.shape, [1], "quad"))
    wide = broadcast_back(kernel, "i32", top, x.shape, [1])
    shifted = kernel.define(f"arith.subi {tile}, {wide} : {whole}")
    sums = kernel.define(reduce_op("add", "i32", shifted, first, x.shape, [0]))
    wide = broadcast_back(kernel, "i32", sums, x.shape, [0], by_transpose=False)
    scaled = kernel.define(f"arith.muli {wide}, {shifted} : {whole}")
    turned = kernel.define(f"vector.transpose {scaled}, [1, 0] : {whole} to {whole}")
    expected = x - x.max(axis=1, keepdims=True)
    kernel.expect("i32", turned, (expected * (expected.sum(axis=0) + start)).T)
    other = broadcast_back(kernel, "i32", top, (16, 3), [1])
    kernel.expect("i32", other, np.repeat(x.max(axis=1, keepdims=True), 3, axis=1))
    check([kernel], 32)


def test_masks_from_bounds_and_positions():
    x = np.random.default_rng(2).integers(1, 99, (16, 8))
    kernel, (row, column) = Kernel("masks", 32), np.indices(x.shape)
    tile, zero = kernel.read("i32", x), kernel.define("arith.constant dense<0> : vector<16xi32>")
    bound = kernel.define(f"arith.index_castui {kernel.load_own('i32', [5] * 32)} : i32 to index")
    rows = broadcast_back(
        kernel, "index", kernel.define("vector.step : vector<16xindex>"), x.shape, [1]
    )
    columns = broadcast_back(
        kernel, "index", kernel.define("vector.step : vector<8xindex>"), x.shape, [0]
    )
    masks = {
        f"vector.create_mask {kernel.at(11, bound)[1:-1]} : vector<16x8xi1>": (row < 11)
        & (column < 5),
        "vector.constant_mask [9, 3] : vector<16x8xi1>": (row < 9) & (column < 3),
        f"arith.cmpi ule, {columns}, {rows} : vector<16x8xindex>": column <= row,
    }
    for op, taken in masks.items():
        mask, inner = (
            kernel.define(op),
            reduce_op("add", "i32", tile, zero, x.shape, [1], "mma.sync"),
        )
        sums = kernel.define(
            f"vector.mask {mask} {{ {inner} }} : vector<16x8xi1> -> vector<16xi32>"
        )
        kernel.expect("i32", sums, (x * taken).sum(axis=1))
    check([kernel], 32)


def test_transfers_that_are_partial_masked_or_permuted():
    x = np.random.default_rng(3).integers(1, 99, (13, 7))
    kernel, whole = Kernel("transfers", 32), "vector<16x8xi32>"
    source, type = kernel.input("i32", x)
    padding = kernel.define("arith.constant 1000 : i32")
    zero = kernel.define("arith.constant dense<0> : vector<16xi32>")
    mask = kernel.define("vector.constant_mask [4, 5] : vector<16x8xi1>")
    reads = {
        f"{kernel.at(2, 1)}, {padding}": x[2:, 1:],
        f"{kernel.at(0, 0)}, {padding}, {mask}": x[:4, :5],
        f"{kernel.at(0, 0)}, {padding} {{permutation_map = affine_map<(i, j) -> (j, i)>}}": x.T[
            :, :8
        ],
    }
    for operands, part in reads.items():
        tile = kernel.define(f"vector.transfer_read {source}{operands} : {type}, {whole}")
        sums = kernel.define(reduce_op("add", "i32", tile, zero, (16, 8), [1], "mma.sync"))
        expected = np.pad(part, [(0, 16 - len(part)), (0, 8 - part.shape[1])], constant_values=1000)
        target, short = kernel.output("i32", expected.sum(axis=1)[:10])
        kernel.add(f"vector.transfer_write {sums}, {target}[%c0] : vector<16xi32>, {short}")
    check([kernel], 32)


def function(attribute, shape="16x8", element="f32", kind="add", attributes=""):
    tile, result = f"vector<{shape}x{element}>", f"vector<{shape.split('x')[1]}x{element}>"
    return f"""func.func @f(%x: {tile}, %a: {result}) -> {tile} {attributes} {{
  %r = vector.multi_reduction <{kind}>, %x, %a {{warpfold.layout = {attribute}}} [0]
      : {tile} to {result}
  %b = vector.broadcast %r : {result} to {tile}
  return %b : {tile}
}}"""


def test_ways_to_write_a_layout():
    texts = [function(form) for form in ('"mma.sync"', f'"{cases.MMA_SYNC}"', cases.MMA_SYNC)]
    (output,) = {
        run(OPT, "--allow-unregistered-dialect", distribute(), text=t).stdout for t in texts
    }
    casts = re.findall(r"unrealized_conversion_cast %\w+ : vector<(\w+)> to vector<(\w+)>", output)
    assert sorted(casts) == [("16x8xf32", "4xf32"), ("4xf32", "16x8xf32"), ("8xf32", "2xf32")]
    assert "vector.broadcast" not in output
    assert run(OPT, distribute(), text=output).stdout == output


def test_a_comment_ends_at_a_carriage_return():
    plain, saved = f'"{cases.MMA_SYNC}"', f'"// a comment\\0D{cases.MMA_SYNC}"'
    assert len({run(OPT, distribute(), text=function(t)).stdout for t in (plain, saved)}) == 1


def test_a_reduction_without_a_layout_is_left_alone():
    text = function("0").replace("{warpfold.layout = 0}", "")
    assert run(OPT, distribute(), text=text).stdout == run(OPT, text=text).stdout


BLOCK_OF_48 = "attributes {gpu.known_block_size = array<i32: 48, 1, 1>}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (function('"mma"'), "no preset layout is called 'mma'"),
        (function('"nested_layout<subgroup_tile = [1"'), "expected ',' or ']'"),
        (function(r'"\FF\FE#\00"'), "UTF-16; save it as UTF-8"),
        (function("7"), "must be a string"),
        (function('"mma.sync"', "16x16"), "a tile of shape [16, 8]"),
        (function('"mfma-16x16"', "16x16"), "more lanes than a warp has"),
        (function(f'"{Nested.of(t=[4, 3], ts=[3, 1])}"', "4x3"), "a power of two apart"),
        (function(f'"{Nested.of(t=[24, 1], ts=[1, 0])}"', "24x1"), "pad it with the identity"),
        (function(f'"{Nested.of(t=[4, 4], ts=[1, 2])}"', "4x4"), "claim the same lanes"),
        (function(f'"{Nested.of(e=[128, 128])}"', "128x128"), "the limit is 4096"),
        (function('"mma.sync"', element="index"), "cannot reduce index"),
        (function('"mma.sync"', kind="xor"), "<xor> cannot reduce f32"),
        (function('"quad"', "16x16", attributes=BLOCK_OF_48), "launch a multiple of 64 threads"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
def test_refusals(text, message):
    diagnostic = failure(text, distribute())
    assert diagnostic.startswith("<stdin>:2:8: error: ")
    assert message in diagnostic


def test_registers_must_match_the_layout():
    kernel = Kernel("few", 32)
    tile = cast(
        kernel, kernel.load_own("f32", np.ones((32, 3))), "vector<3xf32>", "vector<16x8xf32>"
    )
    kernel.define(
        reduce_op("add", "f32", tile, kernel.read("f32", np.ones(8)), (16, 8), [0], "mma.sync")
    )
    assert "from vector<3xf32> to vector<4xf32>" in failure(module([kernel]), distribute())


def test_results_in_different_lanes_are_not_mixed():
    kernel = Kernel("mixed", 64)
    tile, start = kernel.read("f32", np.ones((16, 16))), kernel.read("f32", np.ones(16))
    rows = kernel.define(reduce_op("add", "f32", tile, start, (16, 16), [1], "quad"))
    kernel.define(reduce_op("add", "f32", tile, rows, (16, 16), [0], "quad"))
    assert "lies in other threads" in failure(module([kernel]), distribute())
