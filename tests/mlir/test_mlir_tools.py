"""The plugin, the printed per-lane code, the way to PTX, and the simulator's own checks."""

import json
import re
import shutil
import subprocess
import sys

import gpu_cases
import mlir_cases as cases
import numpy as np
import pytest
import run_on_gpu
from lane_simulator import Fault
from mlir_reference import kinds_of, multi_reduce, random_layout
from mlir_support import (
    BUILD,
    OPT,
    PLUGIN,
    ROOT,
    STOCK_OPT,
    Kernel,
    check,
    distribute,
    held,
    lower,
    module,
    needs_mlir,
    run,
)

pytestmark = needs_mlir
PRINT_MLIR = BUILD / "tests" / "print_mlir"


@pytest.mark.parametrize("nesting", ["builtin.module({})", "builtin.module(gpu.module({}))"])
def test_the_plugin(nesting):
    passes = "warpfold-distribute-reductions{width=64},warpfold-lower-subgroup-reduce{width=64}"
    flags = [f"--load-pass-plugin={PLUGIN}", f"--pass-pipeline={nesting.format(passes)}"]
    check([cases.random_tile_kernel(seed, 64) for seed in range(6)], 64, flags, STOCK_OPT)


def test_the_manual_s_examples():
    manual = (ROOT / "docs" / "mlir.md").read_text()
    examples = re.findall(r"```mlir\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        output = run(OPT, distribute(), lower(), text=example).stdout
        assert "gpu.shuffle" in output
        assert not re.search("conversion_cast|multi_reduction|subgroup_reduce", output)


def printed_kernel(seed, width):
    """A kernel that calls the printed functions, and those functions under names of their own."""
    random = np.random.default_rng([seed, width, 1])
    layout, axes = random_layout(random, width)
    element = ["i32", "f32", "i8", "f64"][seed % 4]
    kind = random.choice(kinds_of(element)) if seed % 4 > 1 else "add"
    text = run(PRINT_MLIR, layout, width, kind, element, *axes).stdout
    text = re.sub(r"@(reduce|broadcast)", rf"@\1_{seed}", text)

    threads, kept = width * layout.subgroups, layout.without(axes)
    tile = cases.exact_values(random, kind, element, layout.shape)
    start = cases.exact_values(random, kind, element, (1, *kept.shape))[0, ...]
    result = multi_reduce(kind, element, tile, start, axes, np.ones(layout.shape, bool))
    wide = np.broadcast_to(np.expand_dims(result, tuple(axes)), layout.shape)

    kernel = Kernel(f"printed_{seed}", threads, (width // 2, 2, layout.subgroups))
    own = [layout.spread(tile, threads, width), kept.spread(start, threads, width)]
    arguments = [kernel.load_own(element, values) for values in own]
    registers, results = types = [held(values.shape[1:], element) for values in own]
    if scratch := re.search(r"%scratch: (memref<.*>)\)", text):
        text += f'memref.global "private" @scratch_{seed} : {scratch[1]} = uninitialized\n'
        arguments.append(kernel.define(f"memref.get_global @scratch_{seed} : {scratch[1]}"))
        types.append(scratch[1])
    call = f"func.call @reduce_{seed}({', '.join(arguments)}) : ({', '.join(types)}) -> {results}"
    value = kernel.define(call)
    kernel.expect_own(element, [value], [kept.spread(result, threads, width)])
    value = kernel.define(f"func.call @broadcast_{seed}({value}) : ({results}) -> {registers}")
    kernel.expect_own(element, [value], [layout.spread(wide, threads, width)])
    return kernel, text


@pytest.mark.parametrize("width", [32, 64])
def test_printed_code(width):
    kernels, texts = zip(*(printed_kernel(seed, width) for seed in range(40)), strict=True)
    assert any("%scratch" in text for text in texts)
    check(
        kernels,
        width,
        [lower(width)],
        text=module(kernels, "".join(texts)),
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xor", "f32", 0], "'xor' cannot reduce f32; use one of: add, mul, minnumf"),
        (["add", "f32>", 0], "not an element type"),
        (["add", "f32", 2], "no such axis"),
    ],
)
def test_printing_refuses(arguments, message):
    assert message in run(PRINT_MLIR, cases.MMA_SYNC, 32, *arguments, status=1).stderr


@pytest.fixture(scope="module")
def ptx_folder(tmp_path_factory):
    """The first kernels of each group; `gpu_cases.py` compiles them all."""
    folder = tmp_path_factory.mktemp("ptx")
    groups = {name: kernels[:4] for name, kernels in cases.gpu_kernels().items()}
    gpu_cases.write_cases(folder, groups)
    return folder


def test_ptx_takes_one_pointer_for_each_buffer(ptx_folder):
    for kernel in json.loads((ptx_folder / "cases.json").read_text())["kernels"]:
        ptx = (ptx_folder / kernel["file"]).read_text()
        parameters = re.search(rf"\.visible \.entry {kernel['name']}\((.*?)\)", ptx, re.DOTALL)[1]
        assert re.findall(r"\.param \.u(\d+)", parameters) == ["64"] * len(kernel["buffers"])


def test_the_product_s_ptx_stays_in_registers(ptx_folder):
    ptx = (ptx_folder / "products.ptx").read_text()
    assert "mma.sync.aligned.m16n8k16" in ptx
    assert "shfl.sync.bfly" in ptx
    assert not re.search(r"\.shared|\.local|bar\.sync", ptx)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas, from the CUDA toolkit")
def test_ptxas_accepts_the_ptx(ptx_folder):
    for path in ptx_folder.glob("*.ptx"):
        run("ptxas", "-arch=sm_90", "-O0", path, "-o", path.with_suffix(".cubin"))


def test_the_gpu_runner_tells_right_from_wrong(ptx_folder, capsys):
    def right(kernel, _):
        wanted = [each | {"before": each["after"] or each["before"]} for each in kernel["buffers"]]
        return list(map(run_on_gpu.to_bytes, wanted))

    assert run_on_gpu.run_cases(ptx_folder, right) == 0
    assert run_on_gpu.run_cases(ptx_folder, lambda _, untouched: untouched) > 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("0 passed")


@pytest.mark.cuda
def test_on_a_gpu(ptx_folder):
    cupy = pytest.importorskip("cupy")
    if not cupy.is_available():
        pytest.skip("needs an NVIDIA GPU")
    subprocess.run([sys.executable, ptx_folder / "run_on_gpu.py"], check=True)


@pytest.mark.parametrize("barrier", [0, 1, 2])
def test_the_simulator_notices_a_missing_barrier(barrier):
    kernel = cases.counting_kernel(cases.QUAD_32, [0], 32)
    tile, start = kernel.read("f32", np.ones((16, 16))), kernel.read("f32", np.ones(16))
    again = kernel.define(cases.reduce_op("add", "f32", tile, start, (16, 16), [0], "quad"))
    kernel.expect("f32", again, np.full(16, 17))
    parts = run(OPT, distribute(), text=module([kernel])).stdout.split("gpu.barrier")
    # The first barrier of all has no earlier reads to wait for.
    parts[barrier + 1 : barrier + 3] = ["".join(parts[barrier + 1 : barrier + 3])]
    with pytest.raises(Fault, match="race"):
        check([kernel], 32, text="gpu.barrier".join(parts))
