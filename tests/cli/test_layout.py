"""warpfold layout. tests/layout_text runs the CUDA that it prints, and tests/mlir the MLIR."""

import itertools
import math
import re

import pytest
from command_support import failure, run, write
from hypothesis import given, settings
from hypothesis import strategies as st

TILES = ("subgroup_tile", "batch_tile", "outer_tile", "thread_tile", "element_tile")
STRIDES = ("subgroup_strides", "thread_strides")


def nested(rank=2, **lists):
    fields = (
        f"{key} = {list(lists.get(key, [int(key in TILES)] * rank))}" for key in TILES + STRIDES
    )
    return f"#iree_vector_ext.nested_layout<{', '.join(fields)}>"


MMA = nested(outer_tile=[2, 1], thread_tile=[8, 4], element_tile=[1, 2], thread_strides=[4, 1])


def layout(*arguments, **options):
    return run("layout", *arguments, **options).stdout


def clusters(text):
    return [tuple(map(int, x)) for x in re.findall(r"size = (\d+), stride = (\d+)", text)]


def positions(label):
    """'0-1,4' stands for (0, 4) and (1, 4)."""
    runs = [part.split("-") for part in label.split(",") if part]
    return list(itertools.product(*(range(int(run[0]), int(run[-1]) + 1) for run in runs)))


def drawn(text, holder):
    """The drawing of lanes or of warps, by position."""
    lines = text.split(f"The {holder} that holds each element:\n")[1].split("\nThe ")[0].split("\n")
    cells = {}
    for before, line in itertools.pairwise(lines):
        if line.strip().startswith("+"):
            columns = before.split()
        elif "|" in line:
            label, numbers = line.split("|")
            for column, number in zip(columns, numbers.split(), strict=True):
                cells |= dict.fromkeys(positions(f"{label.strip()},{column}"), int(number))
    return cells


def formula(text):
    axes = re.findall(r"^  axis \d+ = (.*)$", text, re.MULTILINE)
    return eval(f"lambda warp, lane, register: ({', '.join(axes).replace('/', '//')},)")


@pytest.mark.parametrize(
    ("preset", "axis", "folded", "values", "cluster", "butterflies", "shuffles", "warps"),
    [
        ("quad", 1, 4, 1, (4, 1), 2, 2, 1),
        ("quad", 0, 1, 4, (16, 4), 16, 8, 1),
        ("mfma-16x16", 1, 1, 4, (16, 1), 16, 8, 1),
        ("mfma-16x16", 0, 4, 1, (4, 16), 2, 2, 1),
        ("mfma-32x32", 1, 1, 16, (32, 1), 80, 31, 1),
        ("mfma-32x32", 0, 16, 1, (2, 32), 1, 1, 1),
        ("mma.sync", 1, 2, 2, (4, 1), 4, 4, 1),
        ("mma.sync", 0, 2, 2, (8, 4), 6, 4, 1),
        ("wgmma:64x128", 1, 32, 2, (4, 1), 4, 4, 1),
        ("wgmma:64x128", 0, 2, 32, (8, 4), 96, 56, 4),
    ],
)
def test_plans(preset, axis, folded, values, cluster, butterflies, shuffles, warps):
    text = layout(preset, "--axis", axis)
    size, stride = cluster
    offsets = ", ".join(str(stride << step) for step in range(size.bit_length() - 1))
    assert clusters(text) == [cluster]
    assert f"by xor with {offsets}\n" in text
    assert f", {values} in each lane:" in text
    assert (f"fold {folded} registers" if folded > 1 else "thread:  nothing") in text
    assert (f"combine {warps} partial" if warps > 1 else "no shared memory") in text
    halving = f" by halving; butterflies take {butterflies}" if shuffles < butterflies else ""
    assert text.endswith(f"Shuffles in each lane: {shuffles}{halving}\n")


@pytest.mark.parametrize(
    ("preset", "lanes", "registers", "position"),
    [
        ("quad", 64, 4, lambda n, r: (n // 4, 4 * (n % 4) + r)),
        ("mfma-16x16", 64, 4, lambda n, r: (4 * (n // 16) + r, n % 16)),
        ("mfma-32x32", 64, 16, lambda n, r: (8 * (r // 4) + 4 * (n // 32) + r % 4, n % 32)),
        ("mma.sync", 32, 4, lambda n, r: (n // 4 + 8 * (r // 2), 2 * (n % 4) + r % 2)),
    ],
)
def test_presets_are_drawn_as_the_hardware_holds_them(preset, lanes, registers, position):
    text = layout(preset)
    slots = list(itertools.product(range(lanes), range(registers)))
    assert drawn(text, "lane") == {position(lane, r): lane for lane, r in slots}
    printed = formula(text)
    assert all(printed(0, lane, r) == position(lane, r) for lane, r in slots)


@st.composite
def layouts(draw):
    rank = draw(st.integers(1, 3))
    counts = st.lists(st.sampled_from([1, 2, 3]), min_size=rank, max_size=rank)
    lists = {key: draw(counts) for key in TILES}
    lists["thread_tile"] = [2 ** draw(st.integers(0, 6 // rank - 1)) for _ in range(rank)]
    for tile, strides in zip(("subgroup_tile", "thread_tile"), STRIDES, strict=True):
        lists[strides], stride = [0] * rank, draw(st.sampled_from([1, 2]))
        for axis in draw(st.permutations(range(rank))):
            lists[strides][axis] = stride
            stride *= lists[tile][axis]
    return rank, lists


@settings(max_examples=30, deadline=None, derandomize=True)
@given(layouts())
def test_drawings_agree_with_the_definition(case):
    rank, lists = case
    text = layout(nested(rank, **lists), "--width", 64)
    for holder, level, strides in (("lane", 3, "thread_strides"), ("warp", 0, "subgroup_strides")):
        counts = lists[TILES[level]]
        if holder == "warp" and math.prod(counts) == 1:
            continue
        units = [math.prod(lists[key][d] for key in TILES[level + 1 :]) for d in range(rank)]
        cells = drawn(text, holder)
        assert len(set(cells.values())) == math.prod(counts)
        for position, number in cells.items():
            digits = zip(position, units, counts, lists[strides], strict=True)
            assert number == sum(p // unit % count * stride for p, unit, count, stride in digits)


def test_a_large_tile_stays_small():
    text = layout("wgmma:128x256")
    assert "repeat every 8 along axis 0 and every 8 along axis 1" in text
    assert drawn(text, "warp") == {(i, j): i // 16 for i in range(128) for j in range(256)}
    assert text.count("\n") < 45
    wide = layout(nested(1, thread_tile=[64], element_tile=[64], thread_strides=[1]), "--width", 64)
    assert drawn(wide, "lane") == {(i,): i // 64 for i in range(4096)}
    assert max(map(len, wide.splitlines()[1:])) <= 100


def test_axes_widths_and_types():
    assert layout("quad") == layout("quad", "--axis", -1) == layout("quad", "--axis", 1)
    assert clusters(layout("quad", "--axis", "0,1")) == [(16, 4), (4, 1)]
    narrow = layout("quad", "--axis", 0, "--width", 32)
    assert clusters(narrow) == [(8, 4)]
    assert "combine 2 partial results through 32 elements" in narrow
    assert "not shown (32 of 64) hold copies" in layout("mma.sync", "--width", 64)
    assert layout("mma.sync", "--dtype", "float16").endswith("in each lane: 2\n")
    assert layout("mma.sync", "--dtype", "float64").endswith("in each lane: 8\n")


def test_text_as_an_argument_a_file_or_standard_input(tmp_path):
    saved = "\ufeff#layout = " + MMA.replace("], ", "],\t// a comment\r\n  ") + "\r\n"
    expected = layout("mma.sync")
    assert expected.startswith(MMA + "\n")
    assert layout(MMA) == expected
    assert layout(write(tmp_path, "a=[1].mlir", saved.encode())) == expected
    assert layout("-", input=saved) == expected


def test_emit():
    cuda = layout("wgmma", "--axis", 0, "--emit", "cuda", "--kind", "maxnumf")
    assert cuda.startswith("#include")
    assert "cluster_reduce<8, 4>(results, MaxNumF{});" in cuda
    assert ".thread_strides = {4, 1}," in layout(MMA, "--emit", "cuda")
    mlir = layout("mfma-16x16", "--axis", 0, "--emit", "mlir", "--dtype", "bfloat16")
    assert re.search(r"gpu.subgroup_reduce add .*cluster\(size = 4, stride = 16\).*bf16", mlir)
    assert "xi8>" in layout("quad", "--emit", "mlir", "--dtype", "uint8", "--kind", "maxui")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["wgma"], 1, "no preset or file is called 'wgma'; the presets are mma.sync, wgmma"),
        (["mma.sync:16x12"], 1, "use a multiple of 16x8"),
        (["mma.sync:65536x65536"], 1, "at most 65536 registers"),
        (["mfma-16x16", "--width", 32], 1, "or pass --width 64"),
        (["quad", "--axis", 2], 1, "axis 2 is out of range for a layout of rank 2; use -2 to 1"),
        (["quad", "--axis", 2**32], 1, "out of range"),
        (["quad", "--axis", "1,-1"], 1, "named twice"),
        ([nested(0)], 1, "no axis to reduce"),
        ([nested(thread_tile=[4, 3], thread_strides=[3, 1]), "--axis", 0], 1, "power of two apart"),
        ([nested(thread_tile=[1, 24], thread_strides=[0, 1])], 1, "pad it with the identity"),
        ([nested(thread_tile=[4, 4], thread_strides=[2, 1])], 1, "claim the same lanes"),
        (["quad", "--emit", "mlir", "--kind", "xor"], 1, "'xor' cannot reduce f32"),
        (["quad", "--axis", "()"], 2, "at least one axis"),
        (["quad", "--width", 48], 2, "use 32 or 64"),
        (["quad", "--emit", "ptx"], 2, "use cuda or mlir"),
        (["quad", "--kind", "sum"], 2, "use one of: add, mul"),
        (["quad", "--dtype", "bool"], 2, "use uint8"),
    ],
)
def test_refusals(arguments, status, message):
    assert message in failure("layout", *arguments, status=status)


def test_bad_files(tmp_path):
    path = write(tmp_path, "bad.mlir", b"nested_layout<\n  subgroup_tile = [1 2]")
    assert failure("layout", path).splitlines() == [
        f"warpfold: {path}:2:22: expected ',' or ']'",
        "    subgroup_tile = [1 2]",
        "                       ^",
    ]
    assert "<stdin>:1:1: expected" in failure("layout", "-", input="")
    assert "directory" in failure("layout", tmp_path)
    assert "more than 1 MiB" in failure("layout", write(tmp_path, "big", bytes(2 << 20)))
