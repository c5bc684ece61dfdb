"""--warpfold-distribute-reductions on valid IR of unusual kinds."""

import numpy as np
import pytest
from mlir_cases import exact_values, reduce_op, tile_kernel
from mlir_reference import Nested, kinds_of
from mlir_support import OPT, check, distribute, failure, lower, needs_mlir, run

pytestmark = needs_mlir

TO_PTX = "--gpu-lower-to-nvvm-pipeline=cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
ROW_SUMS = reduce_op("add", "f32", "%x", "%zero", (64, 8), [1], "wgmma:64x8")
COLUMN_SUMS = reduce_op("add", "f32", "%x", "%start", (64, 8), [0], "wgmma:64x8")
LOADS = """%c0 = arith.constant 0 : index
  %x = vector.load %in[%c0, %c0] : memref<64x8xf32>, vector<64x8xf32>
  %zero = arith.constant dense<0.0> : vector<64xf32>
  %start = arith.constant dense<0.0> : vector<8xf32>
  %none = arith.constant 0.0 : f32"""


def function(body, attributes=""):
    return f"""func.func @f(%in: memref<64x8xf32>, %out: memref<64xf32>) {attributes} {{
  {body}
}}"""


def masked(kind, element):
    op = reduce_op(kind, element, "%x", "%a", (16, 8), [1], "mma.sync")
    tile, result = f"vector<16x8x{element}>", f"vector<16x{element}>"
    return f"""func.func @f(%x: {tile}, %a: {result}, %m: vector<16x8xi1>) -> {result} {{
  %r = vector.mask %m {{ {op} }} : vector<16x8xi1> -> {result}
  return %r : {result}
}}"""


@pytest.mark.parametrize("element", ["i1", "i7", "i40", "bf16"])
def test_odd_types_with_masks_across_subgroups(element):
    layout = Nested.of(3, g=[3, 1, 1], gs=[1, 0, 0], t=[2, 1, 4], ts=[8, 0, 1], e=[1, 1, 3])
    random, kernels = np.random.default_rng(0), []
    for kind in kinds_of(element):
        tile, mask = exact_values(random, kind, element, layout.shape), random.random(layout.shape)
        kernels.append(tile_kernel(layout, [0, 1], 32, kind, element, tile, 1, mask=mask < 0.4))
    check(kernels, 32)


def test_masks_of_a_float_with_no_sign_and_no_zero():
    assert (
        "dense<5.877470e-39>" in run(OPT, distribute(), text=masked("maximumf", "f8E8M0FNU")).stdout
    )
    assert "has no zero" in failure(masked("add", "f8E8M0FNU"), distribute())


def test_a_block_written_before_the_one_that_dominates_it():
    text = function(f"""{LOADS}
  cf.br ^first
^second:
  %total = {reduce_op("add", "f32", "%rows", "%none", (64,), [0])}
  memref.store %total, %out[%c0] : memref<64xf32>
  return
^first:
  %rows = {ROW_SUMS}
  cf.br ^second""")
    output = run(OPT, distribute(), text=text).stdout
    assert "multi_reduction" not in output
    assert "unrealized_conversion_cast" not in output


@pytest.mark.parametrize("own", ["", "workgroup(%w : memref<2xi8, 3>) private(%p : memref<2xi8>)"])
def test_a_launch_that_crosses_subgroups_reaches_ptx(own):
    text = function(f"""%one = arith.constant 1 : index
  %n = arith.constant 128 : index
  gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
             threads(%g, %h, %i) in (%j = %n, %k = %one, %l = %one) {own} {{
    {LOADS}
    %once = {COLUMN_SUMS}
    %twice = {COLUMN_SUMS.replace("%start", "%once")}
    vector.store %twice, %out[%c0] : memref<64xf32>, vector<8xf32>
    gpu.terminator
  }}
  return""")
    done = run(OPT, distribute(), lower(), TO_PTX, text=text)
    assert not done.stderr
    assert "memref.global" not in done.stdout
    assert done.stdout.count(".shared .align") == 1


def test_an_op_that_keeps_a_whole_result_gets_a_warning():
    text = function(f"""{LOADS}
  %rows = {ROW_SUMS}
  vector.print %rows : vector<64xf32>
  return""")
    assert ":8:3: warning: vector.print is not" in run(OPT, distribute(), text=text).stderr
    assert not run(OPT, distribute(), text=masked("add", "f32")).stderr


@pytest.mark.parametrize("axis", [-1, 2, 2**32 + 1])
def test_an_axis_that_the_verifier_ignores_is_refused(axis):
    text = function(f"""{LOADS}
  %r = vector.multi_reduction <add>, %x, %x {{warpfold.layout = "wgmma:64x8"}} [{axis}]
      : vector<64x8xf32> to vector<64x8xf32>
  return""")
    assert f"has no axis {axis};" in failure(text, distribute())


@pytest.mark.parametrize("sizes", ["0, 1, 1", "-128, 1, 1", f"{2**30}, {2**30}, 16"])
def test_an_impossible_block_size_counts_as_unknown(sizes):
    block = f"attributes {{gpu.known_block_size = array<i32: {sizes}>}}"
    text = function(f"{LOADS}\n%r = {COLUMN_SUMS}\nreturn", block)
    assert "memref<32x8xf32, #gpu" in run(OPT, distribute(), text=text).stdout
