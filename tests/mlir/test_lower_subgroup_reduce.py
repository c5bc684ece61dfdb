"""--warpfold-lower-subgroup-reduce, run on simulated lanes."""

import mlir_cases as cases
import numpy as np
import pytest
from mlir_cases import every_cluster, random_values, subgroup_kernel
from mlir_support import OPT, STOCK_OPT, check, failure, lower, needs_mlir, run

pytestmark = needs_mlir
both_widths = pytest.mark.parametrize("width", [32, 64])


@both_widths
def test_every_cluster_and_kind_of_scalars(width):
    check([every_cluster(*type, width, every_kind=True) for type in cases.SCALARS], width)


@both_widths
def test_every_cluster_of_vectors_and_odd_types(width):
    types = [*cases.VECTORS, *cases.ODD_TYPES, ("f8E5M2", 0), ("f8E5M2", 6)]
    check([every_cluster(*type, width, every_kind=False) for type in types], width)


def test_special_values():
    check([cases.special_values(element) for element in ("f16", "bf16", "f32", "f64")], 32)


@pytest.mark.parametrize(
    ("element", "values", "reduction", "expected"),
    [
        ("i32", range(32), ("add", 4, 2), np.repeat(np.arange(4) * 32, 8) + [12, 16] * 16),
        ("f32", [1e8, 1, -1e8, 1], ("add", 4, 1), [0]),
        ("f32", [0] * 50 + [7] + [0] * 13, ("add", 64, 1), [7]),
        ("i32", [6, 7], ("and", 2, 1), [6]),
        ("i32", [3, 5], ("minsi", 2, 1), [3]),
        ("i32", [-3, -5], ("maxsi", 2, 1), [-3]),
        ("f32", [0.0, -0.0, -0.0, 0.0], ("minimumf", 2, 1), [-0.0]),
        ("f32", [0.0, -0.0, -0.0, 0.0], ("maximumf", 2, 1), [0.0]),
        # Either zero will do, if both lanes agree. The simulator gives the left operand.
        ("f32", [0.0, -0.0, -0.0, 0.0], ("maxnumf", 2, 1), [0.0, 0.0, -0.0, -0.0]),
    ],
)
def test_known_values(element, values, reduction, expected):
    width = max(len(values), 32)
    wanted = [np.resize(expected, 2 * width)]
    check([subgroup_kernel(element, np.resize(values, 2 * width), [reduction], wanted)], width)


def test_a_square_is_not_fused_into_the_sum():
    check([cases.fused_square()], 32)


def test_packing_and_halving_save_shuffles():
    # The element, the length, the cluster's size, and the shuffles with halving and without.
    table = [
        ("f32", 2, 4, 4, 4),
        ("f32", 4, 16, 8, 16),
        ("f32", 32, 8, 56, 96),
        ("f32", 32, 32, 62, 160),
        ("f16", 5, 2, 3, 3),
        ("f16", 8, 16, 8, 16),
        ("i8", 4, 32, 5, 5),
        ("f64", 1, 4, 4, 4),
        ("f64", 4, 16, 16, 32),
    ]
    random = np.random.default_rng(0)
    kernels = [
        subgroup_kernel(element, random_values(random, element, (32, length)), [("add", size, 1)])
        for element, length, size, _, _ in table
    ]
    for column, flag in (3, lower()), (4, lower() + " halving=false"):
        shuffles = [counts["gpu.shuffle"] for counts in check(kernels, 32, [flag])]
        assert shuffles == [row[column] for row in table]


def test_upstream_gives_the_same_values():
    """Each is compared with the reference, bit for bit."""
    types = [("i8", 0), ("i32", 0), ("f16", 0), ("f32", 0), ("f32", 1), ("f16", 5), ("i8", 3)]
    kernels = [every_cluster(*type, 32, every_kind=type[1] == 0) for type in types]
    check(kernels, 32, ["--test-gpu-subgroup-reduce-lowering=expand-to-shuffles"], STOCK_OPT)
    check(kernels, 32)


def function(clause, type="f32", attributes=""):
    return f"""func.func @f(%x: {type}) -> {type} {attributes} {{
  %r = gpu.subgroup_reduce add %x {clause} : ({type}) -> {type}
  return %r : {type}
}}"""


@pytest.mark.parametrize(
    ("size", "stride", "width"),
    [(4, 16, 32), (64, 1, 32), (2, 32, 32), (8, 16, 64), (2, 2**30, 64)],
)
def test_a_cluster_wider_than_the_subgroup_is_refused(size, stride, width):
    message = failure(function(f"cluster(size = {size}, stride = {stride})"), lower(width))
    assert message.startswith("<stdin>:2:8: error: ")
    assert f"spans {size * stride} lanes, but the subgroup has {width}" in message


@pytest.mark.parametrize("threads", [5, 24, 48])
def test_a_partial_cluster_is_refused(threads):
    block = f"attributes {{gpu.known_block_size = array<i32: {threads}, 1, 1>}}"
    assert f"2:8: error: gpu.subgroup_reduce: a block of {threads} threads" in failure(
        function("", attributes=block), lower()
    )


def test_a_partial_cluster_is_refused_in_a_launch():
    text = """func.func @f(%x: f32) {
      %one = arith.constant 1 : index
      %n = arith.constant 24 : index
      gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
                 threads(%g, %h, %i) in (%j = %n, %k = %one, %l = %one) {
        %r = gpu.subgroup_reduce add %x : (f32) -> f32
        gpu.terminator
      }
      return
    }"""
    assert "a block of 24 threads" in failure(text, lower())


def test_whole_clusters_in_a_partial_subgroup():
    check([subgroup_kernel("i32", np.arange(48), [("add", 8, 2)])], 32)


def test_other_refusals():
    assert "use width=32 or width=64" in failure(function(""), lower(48))
    for type in "vector<100000xf32>", f"vector<{2**57}xi64>", f"vector<{2**58}xi64>":
        assert "reduce it in parts" in failure(function("", type), lower())
    assert "power of two" in failure(function("cluster(size = 4, stride = 3)"), lower())


@pytest.mark.parametrize("type", ["i0", "f80", "f128", "tf32", "f4E2M1FN", "vector<3xf6E3M2FN>"])
def test_types_that_numpy_lacks_are_lowered(type):
    assert "subgroup_reduce" not in run(OPT, lower(), text=function("", type)).stdout
