"""`warpfold.Reduction`. Each new reduction or element type compiles, so the tests share a few."""

import doctest
import math
import pickle
import runpy
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from python_support import run_python, small_integers

import warpfold
from warpfold import Reduction
from warpfold._expressions import locate, parse

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_reductions.py"
EXAMPLES = runpy.run_path(str(EXAMPLE))
dot, top_two = EXAMPLES["dot"], EXAMPLES["top_two"]
SUM = {"state": {"total": ("floating", 0)}, "map": "x", "merge": "a.total + b.total"}
STRATEGIES = ("short-rows", "rows", "cluster", "grid", "columns", "iterative", "two-pass")

needs_compiler = pytest.mark.skipif(
    not any(map(shutil.which, ("c++", "g++", "clang++"))), reason="no C++ compiler"
)


def rearranged(shape, seed):
    """Small integers in memory of a random order and direction."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(shape))
    x = small_integers([shape[axis] for axis in order], seed=seed).transpose(np.argsort(order))
    return x[(*(slice(None, None, random.choice([1, -1])) for _ in shape), ...)]


def expected_top_two(rows):
    order = np.argsort(-rows, axis=-1, kind="stable")
    values = np.take_along_axis(rows, order, -1)
    return values[..., 0], order[..., 0], values[..., 1], order[..., 1]


@needs_compiler
@settings(max_examples=300)
@given(mutually_broadcastable_shapes(num_shapes=2, max_dims=5, min_side=0, max_side=7), st.data())
def test_dot_over_any_shapes_strides_and_axes(shapes, data):
    x, y = (rearranged(shape, data.draw(st.integers(0, 99))) for shape in shapes.input_shapes)
    axes = tuple(axis for axis in range(len(shapes.result_shape)) if data.draw(st.booleans()))
    keepdims = data.draw(st.booleans())
    expected = (x * y).sum(axes, keepdims=keepdims)
    np.testing.assert_array_equal(dot(x, y, axes, keepdims=keepdims), expected, strict=True)


@needs_compiler
@pytest.mark.parametrize("shape", [(3, 2, 1), (40, 7, 11), (5, 300, 301)])
@pytest.mark.parametrize("seed", range(6))
def test_indices_count_through_the_reduced_axes(shape, seed):
    x = rearranged(shape, seed)
    result = top_two(x, axis=(1, 2))
    assert result._fields == ("first", "first_index", "second", "second_index")
    np.testing.assert_array_equal(result, expected_top_two(x.reshape(shape[0], -1)))


@needs_compiler
def test_lengths():
    x = np.array([[1, 9, 3], [7, 2, 8], [5, 5, 5]], np.float32)
    result = top_two(x, -1, lengths=[0, 2, 1])
    assert result.first_index.tolist() == [-1, 0, 0]
    assert result.second.tolist() == [-math.inf, 2, -math.inf]
    with pytest.raises(ValueError, match="top_two: the length of row 1 is 4"):
        top_two(x, -1, lengths=[0, 4, 1])


@needs_compiler
def test_result_types_and_out():
    x = small_integers((4, 50)).astype(ml_dtypes.bfloat16)
    expected = (x.astype(np.float64) ** 2).sum(-1)
    np.testing.assert_array_equal(dot(x, x, -1), expected.astype(x.dtype), strict=True)
    out = np.zeros(8)[::2]
    assert dot(x, x, -1, dtype="float64", out=out) is out
    np.testing.assert_array_equal(out, expected)


@needs_compiler
def test_narrow_integers_are_signed_in_expressions_and_fields_may_share_a_functions_name():
    gaps = Reduction(
        inputs="x, y",
        state={"max": ("input", -math.inf), "min": ("int16", math.inf), "any": (bool, False)},
        map={"max": "x", "min": "x - y", "any": "x - y < 0"},
        merge={"max": "max(a.max, b.max)", "min": "min(a.min, b.min)", "any": "a.any || b.any"},
    )
    x, y = np.array([[1, 200], [9, 3]], np.uint8), np.array([5, 2], np.uint8)
    result = gaps(x, y, -1)
    assert [part.tolist() for part in result] == [[200, 9], [-4, 1], [True, False]]
    assert [part.dtype for part in result] == [np.uint8, np.int16, bool]


MATH = "sqrt(abs(x)) + exp(x) * log1p(x * x) + pow(2, x) + atan2(x, 3) + fma(x, x, isnan(x))"


def expected_math(x):
    return np.sqrt(abs(x)) + np.exp(x) * np.log1p(x * x) + 2**x + np.arctan2(x, 3) + x * x


@needs_compiler
def test_math_functions_and_count():
    mean = Reduction(**SUM | {"map": MATH, "finish": "total / count"})
    x = np.linspace(-2, 2, 1000, dtype=np.float32)
    assert mean(x) == pytest.approx(expected_math(x.astype(float)).mean(), rel=1e-5)


@needs_compiler
def test_other_array_libraries():
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    x = small_integers((4, 50))
    for convert in (torch.from_numpy, jnp.asarray):
        result = dot(convert(x), convert(x), dim=-1)
        assert type(result) is type(convert(x))
        assert result.tolist() == (x * x).sum(-1).tolist()
    with pytest.raises(ValueError, match="dot: the tensor requires a gradient"):
        dot(torch.ones(3), torch.ones(3, requires_grad=True))
    with pytest.raises(TypeError, match="same kind of array"):
        dot(torch.ones(3), np.ones(3, np.float32))


@needs_compiler
def test_pickling_and_the_docstring():
    assert pickle.loads(pickle.dumps(dot))([1.0, 2.0], [3.0, 4.0]) == 11
    test = doctest.DocTestParser().get_doctest(Reduction.__doc__, globals(), "Reduction", None, 0)
    assert doctest.DocTestRunner().run(test) == (0, 2)


def test_mismatched_arguments():
    x = np.ones((2, 3), np.float32)
    with pytest.raises(ValueError, match=r"dot: the inputs' shapes \(2, 3\) and \(2,\) do not"):
        dot(x, x[:, 0])
    with pytest.raises(TypeError, match="dot: the inputs have types float32 and float64"):
        dot(x, np.ones(3))
    with pytest.raises(TypeError, match="give x, y and perhaps the axis"):
        dot(x)
    with pytest.raises(warpfold.AxisError, match="dot: axis 2"):
        dot(x, x, 2)
    with pytest.raises(TypeError, match="did you mean 'axis'"):
        dot(x, x, axs=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "a b"}, "must be an identifier"),
        ({"inputs": ()}, "0 inputs; give 1 to 4"),
        ({"inputs": "x x"}, "'x' cannot name an input"),
        ({"inputs": ["x; int y"]}, "cannot name an input"),
        ({"state": {"float": ("float32", 0)}}, "'float' cannot name a field"),
        ({"state": {"total": ("float33", 0)}}, "no type 'float33'"),
        ({"state": {"total": ("float32", "0")}}, "initial number"),
        ({"state": {"total": ("uint8", -1)}}, "starts at -1, which is no uint8"),
        ({"state": {"total": ("int32", math.nan)}}, "which is no int32"),
        ({"map": {"totl": "x"}}, "sets 'totl', which nothing uses"),
        ({"merge": {}}, "no expression for the field 'total'"),
        ({"map": lambda x: x}, "must be C.. text"),
        ({"finish": {"class": "total"}}, "cannot name a result"),
    ],
)
def test_bad_definitions(change, message):
    with pytest.raises(warpfold.Error, match=message):
        Reduction(**SUM | change)


def pointed_at(error):
    """The user's line from the caret on."""
    *_, line, caret = str(error).split("\n")
    return line[caret.index("^") :]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("x); evil(", "); evil("),
        ("(x + 1", "(x + 1"),
        ("x; 1", "; 1"),
        ("x, 1", ", 1"),
        ("2 * (x, 1)", ", 1)"),
        ("x // half", "// half"),
        ("x /* half", "/* half"),
        ("x +\r\n#define y", "#define y"),
        ("x \\", "\\"),
        ("x <% 1", "<% 1"),
        ('"x"', '"x"'),
        ("x += 1", "+= 1"),
        ("_Pragma(x)", "_Pragma(x)"),
        ("x\0 + 1", "? + 1"),
        ("x \N{MINUS SIGN} 1", "\N{MINUS SIGN} 1"),
        (" ", ""),
    ],
)
def test_text_cannot_leave_its_place(text, rest):
    with pytest.raises(warpfold.CompileError, match="reduction: in map, line") as caught:
        Reduction(**SUM | {"map": text})
    assert pointed_at(caught.value) == rest


BROKEN = [
    ({"merge": {"total": "a.total +\n\tb.totl"}}, r"in merge.total, line 2: .*totl", "totl"),
    ({"map": "2 * sqr(x)"}, r"in map, line 1: .*sqr", "sqr(x)"),
    ({"finish": "total *"}, r"in finish, line 1: expected", ""),
    ({"merge": "a"}, r"in merge, line 1: .*must give a number", None),
]


def check_compile_error(x, change, message, rest):
    with pytest.raises(warpfold.CompileError, match=message) as caught:
        Reduction(**SUM | change)(x)
    assert rest is None or pointed_at(caught.value) == rest


@needs_compiler
@pytest.mark.parametrize("broken", BROKEN)
def test_a_compile_error_points_into_the_text(broken):
    check_compile_error(np.ones(3, np.float32), *broken)


def test_a_log_of_nvrtc_is_read_too():
    log = 'map(1): error: identifier "sqr" is undefined\n  2 * sqr(x)\n      ^\n\n1 error detected'
    message = locate("f", [parse("f", "map", "2 * sqr(x)")], log)
    assert message.startswith('f: in map, line 1: identifier "sqr" is undefined')
    assert pointed_at(message) == "sqr(x)"


@pytest.mark.parametrize("variable", ["PATH", "WARPFOLD_CXX"])
def test_without_a_compiler(variable, monkeypatch, tmp_path):
    monkeypatch.delenv("WARPFOLD_CXX", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(warpfold.CompileError, match=r"reduction: .*install g\+\+ or clang\+\+"):
        Reduction(**SUM)([1.0])


@needs_compiler
def test_compiled_code_is_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("WARPFOLD_CACHE_DIR", str(tmp_path))
    assert Reduction(**SUM)([1.0, 2.0]) == 3
    (entry,) = tmp_path.iterdir()
    written = entry.stat().st_mtime_ns
    assert Reduction(**SUM)([1.0, 3.0]) == 4
    assert entry.stat().st_mtime_ns == written


def check_gpu(to_gpu, to_host):
    """`to_gpu` takes a dense vector and a function that makes a view of it."""
    x, y = small_integers(6 * 2100 + 8, seed=1), small_integers(6 * 2100 + 8, seed=2)

    def check(first, second, axis, **options):
        result = dot(to_gpu(x, first), to_gpu(y, second), axis, **options)
        np.testing.assert_array_equal(to_host(result), (first(x) * second(y)).sum(axis))

    def matrix(columns, start=0):
        return lambda v: v[start : start + 6 * 2100].reshape(-1, columns)

    for strategy in STRATEGIES:
        check(matrix(2100), matrix(2100), -1, strategy=strategy)
    check(matrix(2100, 1), matrix(2100, 1), -1)
    check(matrix(2100, 1), matrix(2100, 2), -1)
    check(matrix(3, 1), matrix(3, 2), -1)
    check(matrix(2100), lambda v: v[:2100], -1, invariant=True)
    check(matrix(100), matrix(100), 0)
    check(lambda v: v[:126].reshape(-1, 1), matrix(100), 0)

    results = top_two(to_gpu(x, matrix(2100)), -1)
    np.testing.assert_array_equal(list(map(to_host, results)), expected_top_two(matrix(2100)(x)))
    total = Reduction(**SUM | {"map": MATH})(to_gpu(x / 8, matrix(2100)))
    expected = expected_math(matrix(2100)(x / 8).astype(float)).sum()
    assert to_host(total) == pytest.approx(expected, rel=1e-5)


def test_on_the_emulated_gpu():
    emulator = Path(warpfold.__file__).parents[2] / "tests"
    driver, nvrtc = emulator / "libemulated_cuda.so", emulator / "libemulated_nvrtc.so"
    if not (driver.exists() and nvrtc.exists()):
        pytest.skip("the emulator is not built")
    source = f"""
        import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
        from emulated_arrays import CuPyArray, install_cupy
        from test_reduction import check_gpu
        install_cupy()
        check_gpu(lambda x, view: CuPyArray(view(x)), lambda x: x.array)
    """
    run_python(
        source,
        timeout=600,
        WARPFOLD_CUDA_DRIVER=str(driver),
        WARPFOLD_NVRTC=str(nvrtc),
        WARPFOLD_CACHE_DIR=str(emulator / "emulator-cache"),
    )


@pytest.mark.cuda
def test_on_a_gpu_with_pytorch():
    torch = pytest.importorskip("torch")
    check_gpu(lambda x, view: view(torch.from_numpy(x).cuda()), lambda x: x.cpu().numpy())
    for broken in BROKEN:
        check_compile_error(torch.ones(3).cuda(), *broken)
    with pytest.raises(ValueError, match="on cuda:0 and cpu"):
        dot(torch.ones(3).cuda(), torch.ones(3))


@pytest.mark.cuda
def test_on_a_gpu_with_cupy():
    cupy = pytest.importorskip("cupy")
    check_gpu(lambda x, view: view(cupy.asarray(x)), cupy.asnumpy)
