"""Two reductions of one's own: a dot product, and the two largest values with their indices.

The same objects take PyTorch, CuPy and JAX arrays, on the CPU or a GPU.
"""

import math

import numpy as np

import warpfold

dot = warpfold.Reduction(
    name="dot",
    inputs=("x", "y"),
    state={"total": ("floating", 0)},
    map="x * y",
    merge="a.total + b.total",
)

# Ties go to the lower index, and NaN counts as -inf. A missing place has index -1.
top_two = warpfold.Reduction(
    name="top_two",
    state={
        "first": ("floating", -math.inf),
        "i": ("int64", math.inf),
        "second": ("floating", -math.inf),
        "j": ("int64", math.inf),
    },
    map={"first": "fmax(x, -inf)", "i": "index"},
    merge={
        "a_wins": "a.first > b.first || (a.first == b.first && a.i < b.i)",
        "won": "select(a_wins, a, b)",
        "lost": "select(a_wins, b, a)",
        "rises": "lost.first > won.second || (lost.first == won.second && lost.i < won.j)",
        "first": "won.first",
        "i": "won.i",
        "second": "rises ? lost.first : won.second",
        "j": "rises ? lost.i : won.j",
    },
    finish={
        "first": "first",
        "first_index": ("int64", "count > 0 ? i : -1"),
        "second": "second",
        "second_index": ("int64", "count > 1 ? j : -1"),
    },
)

if __name__ == "__main__":
    scores = np.array([[1, 9, 3], [7, 2, 7]], np.float32)
    print(dot(scores, np.array([1, 10, 100], np.float32), axis=-1))
    print(top_two(scores, axis=-1))
